"""The archive file: migrations, versioned writes, and reads as of any version. Only this package runs SQL."""
