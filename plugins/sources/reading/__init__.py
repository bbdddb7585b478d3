"""How the `file` source makes a data set of what a format's reader gives."""
