"""Downloads programs and jars into the cache, once, without root."""

import asyncio
import hashlib
import os
import shutil
import ssl
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from connections.connectors.tls import JAVA_STORE_PASSWORD, java_trust_store
from hivehub.home import cache
from hivehub.processes import Program, StartError

POMS = Path(__file__).parent / "maven"
SHIMS = Path(__file__).parent / "shims"
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


def mysql() -> Path:
    return conda_environment("mysql", ["mysql-server=8.4", "mysql-client=8.4"])


def redis() -> Path:
    return conda_environment("redis", ["redis-server>=7"])


def java() -> Path:
    # Hive 4.0 runs on Java 8 only.
    return conda_environment("java", ["openjdk=8", "maven=3.9"])


def openssh() -> Path:
    return conda_environment("ssh", ["openssh"])


def shim(name: str) -> Path:
    """A library for LD_PRELOAD."""
    source = SHIMS / f"{name}.c"

    def install(folder: Path) -> None:
        if not (compiler := shutil.which("cc") or shutil.which("gcc")):
            raise StartError("This part of the sandbox needs a C compiler. Install gcc, then try again.")
        folder.mkdir()
        argv = [compiler, "-shared", "-fPIC", "-o", str(folder / "shim.so"), str(source), "-ldl"]
        Program(f"Compiling {source.name}", argv, folder / "cc.log").run()

    return _cached(name, source.read_text(), install) / "shim.so"


def jars(name: str) -> Path:
    pom = POMS / f"{name}.xml"

    def install(folder: Path) -> None:
        folder.mkdir()
        shutil.copy(pom, folder / "pom.xml")
        argv = [str(java() / "bin/mvn"), "--batch-mode", COPY_DEPENDENCIES, "-DincludeScope=runtime"]
        argv += [f"-DoutputDirectory={folder}", f"-Dmaven.repo.local={cache() / 'maven'}"]
        env = {"JAVA_HOME": str(java()), "MAVEN_OPTS": _system_trust_options(folder)}
        Program(f"Downloading the {name} jars", argv, folder / "maven.log", env).run()

    return _cached(name, pom.read_text(), install)


def _cached(name: str, recipe: str, install: Callable[[Path], None]) -> Path:
    folder = cache() / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    finished = folder / ".finished"
    with FileLock(f"{folder}.lock"):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            finished.touch()
    return folder


def conda_environment(name: str, packages: list[str]) -> Path:
    async def install(folder: Path) -> None:
        import rattler

        try:
            records = await rattler.solve(
                ["conda-forge"],
                packages,
                gateway=rattler.Gateway(cache_dir=cache() / "conda-index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, folder, cache_dir=cache() / "conda", show_progress=False)
        except Exception as error:  # rattler's errors share no base class
            raise StartError(
                f"Could not install {', '.join(packages)} from conda-forge. "
                f"Check the network and the free space in {cache()}, then try again.\n{error}"
            ) from error

    return _cached(name, " ".join(packages), lambda folder: asyncio.run(install(folder)))


def _system_trust_options(folder: Path) -> str:
    """The JDK ships its own trust store, which lacks the authority of a network that inspects TLS."""
    options = os.environ.get("MAVEN_OPTS", "")
    authorities = ssl.create_default_context().get_ca_certs(binary_form=True)
    if not authorities:
        return options
    (folder / "trust.p12").write_bytes(java_trust_store("".join(map(ssl.DER_cert_to_PEM_cert, authorities))))
    store = "-Djavax.net.ssl.trustStore"
    return f"{store}=trust.p12 {store}Type=PKCS12 {store}Password={JAVA_STORE_PASSWORD} {options}"
