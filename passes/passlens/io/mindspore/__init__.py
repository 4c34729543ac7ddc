"""MindSpore's files: the text dumps (`ir_text`) and exported models (`mindir`)."""
