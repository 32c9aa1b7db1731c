"""The files of boxes that other tools write. Each reader gives its boxes in metres, right-handed, with z up."""
