from connections.connectors.storage.folder import Folder
from connections.connectors.storage.s3 import S3
from connections.connectors.storage.samba import Samba
from connections.connectors.storage.sftp import Sftp
from connections.connectors.storage.webhdfs import WebHdfs

CONNECTORS = [Folder, WebHdfs, S3, Sftp, Samba]
