"""Reading the digits in a photo, a scan or a drawing."""
