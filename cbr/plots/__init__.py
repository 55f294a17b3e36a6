"""Pictures and HTML reports. Importing a module here loads matplotlib."""
