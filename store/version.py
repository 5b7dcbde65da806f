"""The release number. A constant, because asking the installed metadata would slow every start."""

VERSION = "0.2.0"
