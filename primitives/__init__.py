"""Ciphers in plain Python. This package uses only the standard library."""

from primitives.catalogue import CATALOGUE, load
from primitives.core.cipher import BlockCipher, key_word
from primitives.core.errors import DefinitionError, InputError
from primitives.core.linear import BitPermutation, CellPermutation, LinearMap, block_diagonal
from primitives.core.networks import Feistel, Spn
from primitives.core.reflection import ReflectionCipher
from primitives.core.sbox import Sbox
from primitives.core.word import Word, concat
from primitives.present import Present
from primitives.prince import Prince, PrinceV2
from primitives.roadrunner import RoadRunneR
from primitives.skinny import Skinny

__all__ = [
    "CATALOGUE",
    "BitPermutation",
    "BlockCipher",
    "CellPermutation",
    "DefinitionError",
    "Feistel",
    "InputError",
    "LinearMap",
    "Present",
    "Prince",
    "PrinceV2",
    "ReflectionCipher",
    "RoadRunneR",
    "Sbox",
    "Skinny",
    "Spn",
    "Word",
    "block_diagonal",
    "concat",
    "key_word",
    "load",
]
