"""Where inputs are found: files, folders, git repositories and the Hugging Face Hub."""
