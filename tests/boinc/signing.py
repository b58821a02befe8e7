"""Signs a program's files as a BOINC project must: RSA-1024 over the MD5 in hex."""
import hashlib
import random
import textwrap

KEY_BYTES = 128
EXPONENT = 65537


def make_prime(draw):
    while True:
        candidate = draw.getrandbits(512) | 3 << 510 | 1
        if candidate % EXPONENT != 1 and all(pow(base, candidate - 1, candidate) == 1
                                             for base in (2, 3, 5, 7)):
            return candidate


def hex_block(*numbers):
    digits = "".join(number.to_bytes(KEY_BYTES, "big").hex() for number in numbers)
    return "\n".join(textwrap.wrap(digits, 64)) + "\n.\n"


class SigningKey:
    """From a fixed seed, so of no use outside a test."""

    def __init__(self):
        draw = random.Random(1)
        p, q = make_prime(draw), make_prime(draw)
        self.modulus, self.secret = p * q, pow(EXPONENT, -1, (p - 1) * (q - 1))
        self.public_text = f"{8 * KEY_BYTES}\n{hex_block(self.modulus, EXPONENT)}"

    def sign(self, content):
        digest = b"\0" + hashlib.md5(content).hexdigest().encode()
        padded = b"\0\1" + digest.rjust(KEY_BYTES - 2, b"\xff")  # PKCS #1 v1.5, type 1
        return hex_block(pow(int.from_bytes(padded, "big"), self.secret, self.modulus))
