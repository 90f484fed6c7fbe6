"""How to talk to each kind of server. Imports no Django, and each driver only when it is used."""
