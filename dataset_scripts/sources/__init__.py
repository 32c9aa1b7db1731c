"""One reader for each upstream format. Each turns a file into a list of `Annotation`."""
