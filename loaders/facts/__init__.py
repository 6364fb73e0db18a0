"""Reading facts from files, DataFrames and iterables, a bounded chunk at a time.

Every source but literals first becomes a table of text (`tables`, `frames`). Its columns are given roles (`layout`),
each predicate takes its arguments from them (`rows`), and the times become ticks (`times`). A chunk comes out with the
columns `predicate`, `args`, `tick` (0 for a static fact), `holds` and `line`. For a model that has states or signals it
also has `end` and `moment` (`states`).
"""

from .options import Options
from .reading import Reader, name_of
from .survey import survey
from .times import bound

__all__ = ["Options", "Reader", "bound", "name_of", "survey"]
