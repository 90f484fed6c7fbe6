from connections.connectors.storage.folder import Folder

CONNECTORS = [Folder]
