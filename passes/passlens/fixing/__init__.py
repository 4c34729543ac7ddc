"""`passlens fix`: search for the fixes that pay, and write the model and its atc command."""
