import subprocess


def make_certificate(folder):
    """A self-signed one for 127.0.0.1. Gives the paths of `cert` and `key`."""
    files = {"cert": str(folder / "cert.pem"), "key": str(folder / "key.pem")}
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1".split()
    command += ["-addext", "subjectAltName=IP:127.0.0.1"]
    command += ["-out", files["cert"], "-keyout", files["key"]]
    subprocess.run(command, check=True, capture_output=True)
    return files
