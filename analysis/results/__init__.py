"""What all results share: status, export and drawing."""
