"""What `infer-shapes`, `infer-value-ranges` and `fold-constants` share."""
