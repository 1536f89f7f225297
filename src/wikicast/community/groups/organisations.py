"""Finding the organisation behind an e-mail domain."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from wikicast.errors import WikicastError
from wikicast.io.table_rows import Columns
from wikicast.io.tables import read_table

# The setting `organisations`: a name (or None, for no organisation) for each domain, or a table of them.
OrganisationNames = Mapping[str, str | None] | str | None

# Providers that give mailboxes to the public under many countries' endings, as in yahoo.co.jp.
_PROVIDERS_IN_MANY_COUNTRIES = "aol gmail gmx googlemail hotmail laposte live outlook tiscali yahoo yandex"
# Other providers of mailboxes, forwarding or home connections, and code hosts' stand-in addresses.
_PROVIDERS = """
    126.com 139.com 163.com 189.cn abv.bg aim.com alice.it aliyun.com anonaddy.me arcor.de att.net
    autistici.org bellsouth.net bigpond.com bigpond.net.au bk.ru bluewin.ch bol.com.br btinternet.com
    centrum.cz charter.net cock.li comcast.net cox.net daum.net disroot.org duck.com earthlink.net email.com
    email.cz fastmail.com fastmail.fm fastmail.net foxmail.com free.fr freemail.hu freenet.de hanmail.net
    hey.com hush.com hushmail.com i.ua icloud.com iki.fi inbox.com inbox.lv inbox.ru interia.pl kakao.com
    libero.it list.ru mac.com mail.com mail.de mail.ru mailbox.org mailfence.com me.com mozmail.com msn.com
    naver.com netscape.net nifty.com ntlworld.com o2.pl onet.eu onet.pl online.de op.pl optusnet.com.au
    orange.fr passmail.net pm.me pobox.com posteo.de posteo.eu posteo.net posteo.org proton.me protonmail.ch
    protonmail.com qq.com rambler.ru rediffmail.com riseup.net rocketmail.com rogers.com runbox.com sapo.pt
    sbcglobal.net seznam.cz sfr.fr shaw.ca simplelogin.com sina.cn sina.com skynet.be sohu.com t-online.de
    telenet.be terra.com.br tom.com tuta.com tuta.io tutamail.com tutanota.com tutanota.de ukr.net uol.com.br
    verizon.net virgilio.it vivaldi.net wanadoo.fr web.de wp.pl xs4all.nl ya.ru yeah.net ymail.com zoho.com
    zohomail.com zohomail.eu
    example.com example.net example.org users.sf.net users.sourceforge.net privaterelay.appleid.com
"""
_FREE_MAIL = frozenset(_PROVIDERS.split())
_FREE_MAIL_ABROAD = re.compile(
    rf"({_PROVIDERS_IN_MANY_COUNTRIES.replace(' ', '|')})\.(com|net|(com?\.)?[a-z]{{2}})"
)
_HOST_NAME = re.compile(r"([\w-]+\.)+(?!\d+$)[\w-]{2,}")
# A code host's stand-in, or the name of a computer, which git falls back on if no address is set.
_NO_MAILBOX = re.compile(r"(^|\.)no-?reply\.|\.(local|localdomain|localhost|lan|home|internal|invalid|arpa)$")


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def is_free_mail(domain: str) -> bool:
    """Tell whether anyone can have an address at a domain, so that it says nothing of who employs them."""
    return domain in _FREE_MAIL or bool(_FREE_MAIL_ABROAD.fullmatch(domain))


def organisation_of_domain(domain: str, names: Mapping[str, str | None]) -> str | None:
    """Name the organisation of a lower-case e-mail domain, or return None if it has none.

    `names` decides, by the domain or its nearest parent. Otherwise the name is the registered domain,
    by the Public Suffix List: ibm.com for us.ibm.com, and cam.ac.uk for cl.cam.ac.uk.
    """
    labels = domain.strip(". ").split(".")
    parents = [".".join(labels[start:]) for start in range(len(labels))]
    for parent in parents:
        if parent in names:
            return names[parent]
    host = parents[0]
    if not _HOST_NAME.fullmatch(host) or _NO_MAILBOX.search(host) or any(map(is_free_mail, parents)):
        return None
    return _public_suffixes().privatesuffix(host) or host


def organisation_of_cell(cell: str, names: Mapping[str, str | None]) -> str | None:
    """Name the organisation in a cell of a table's own column: the cell, unless `names` renames it."""
    key = cell.lower()
    return names.get(key, None if is_free_mail(key) else cell)


def read_organisation_names(given: OrganisationNames) -> dict[str, str | None]:
    """Read the setting `organisations` as a name for each lower-case domain. An empty name becomes None."""
    entries = _entries_of_table(given) if isinstance(given, str) else (given or {}).items()
    names: dict[str, str | None] = {}
    for written, written_name in entries:
        domain, name = written.strip().lower().removeprefix("@"), (written_name or "").strip() or None
        origin = given if isinstance(given, str) else "organisations"
        if "@" in domain:
            raise WikicastError(f"{origin}: '{written}' is an address; give only the domain after its @")
        if names.setdefault(domain, name) != name:
            raise WikicastError(f"{origin}: {domain} is listed twice, with different names; keep one")
    return names


def _entries_of_table(path: str) -> list[tuple[str, str | None]]:
    aliases = {"domain": ["email_domain"], "organisation": ["organization", "company", "name"]}
    columns = Columns(aliases, required=list(aliases), has_setting=False)
    return [
        (domain, name)
        for rows in read_table(path, columns)
        for domain, name in zip(*(rows.text(column).to_pylist() for column in aliases), strict=True)
        if domain
    ]
