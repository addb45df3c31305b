"""What the terminal and the projector show, so that the owner and visitors can connect."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import segno

from composite_core.sharing.addresses import is_loopback
from composite_core.sharing.audience import Audience
from composite_core.sharing.credentials import Credentials


def announce(
    audience: Audience, credentials: Credentials, port: int, studies: Sequence[str]
) -> None:
    """Print the links, and a QR code if the dashboard is shared. `studies` are the shared ones."""
    first, *others = (credentials.build_link(host, port) for host in audience.hosts)
    lines = [f"Open {first}", *(f"  or {other}" for other in others)]
    if not (audience.is_wide or audience.is_class):
        if credentials.token:
            lines.append("A browser needs this link, with its token, once. Keep it private.")
        print(*lines, "Press Ctrl+C to stop.", sep="\n", flush=True)
        return
    if is_loopback(audience.hosts[0]):
        lines.append("No other computer can reach that address. Is this one on a network?")
    if audience.is_class:
        lines.append(f"Visitors see only: {', '.join(studies)}. Nobody can change anything.")
        lines.append("To choose what they see: composites app --share --study NAME")
    else:
        lines.append("Whoever has the password can do all that you can, in every study.")
    if audience.password:
        lines.append("The password is asked for first. Plain HTTP does not encrypt it.")
    # Output that goes to a file may have an encoding without block characters.
    with suppress(UnicodeEncodeError):
        segno.make_qr(first).terminal(compact=True, border=2)
    print(*lines, "Press Ctrl+C to stop.", sep="\n")
    sys.stdout.flush()


def qr_picture(url: str) -> str:
    """A picture's URL. Cameras need dark on light, whatever the theme."""
    return str(segno.make_qr(url).svg_data_uri(light="white", omitsize=True))
