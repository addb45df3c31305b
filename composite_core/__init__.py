"""Should a phrase have one joint detector, or one detector per word?"""

from composite_core.errors import CompositeError
from composite_core.storage.places import configure_numba_cache
from composite_core.study.settings import Settings
from composite_core.study.study import Study

__all__ = ["CompositeError", "Settings", "Study"]

configure_numba_cache()
