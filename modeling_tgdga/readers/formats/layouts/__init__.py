"""The general layouts of a text transcript. `inference` scores them over all lines and selects one."""
