import subprocess


def make_certificate(folder, name=None):
    """A self-signed one for 127.0.0.1, or a name. Gives the paths of `cert` and `key`."""
    files = {"cert": str(folder / "cert.pem"), "key": str(folder / "key.pem")}
    command = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={name or '127.0.0.1'}".split()
    command += ["-addext", f"subjectAltName={f'DNS:{name}' if name else 'IP:127.0.0.1'}"]
    command += ["-out", files["cert"], "-keyout", files["key"]]
    subprocess.run(command, check=True, capture_output=True)
    return files
