"""The names that the harnesses of APPS and TACO supply, but for numpy."""

# ruff: noqa: F401, F403, UP035
import collections
import fractions
import heapq
import itertools
import math
import random
import sys
import time
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from functools import lru_cache
from heapq import *
from itertools import accumulate, combinations, permutations, product
from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan
from typing import Dict, List, Optional, Set, Tuple
