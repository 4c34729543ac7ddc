"""What a profiler measured: a model's tasks, with their times, formats and shapes."""

from passlens.analysis.profiles.tasks import Profile, Task, is_profile, read_profile

__all__ = ["Profile", "Task", "is_profile", "read_profile"]
