# wikimedia:NAME -> links to the stored files of its snapshot, for both halves.


include: "snapshots.smk"


# Rules that fetch are local: they mostly wait, and compute nodes often have no internet.
checkpoint choose_snapshot:
    """Find the newest whole snapshot, unless the store has chosen one, and check the disk for it."""
    output:
        snapshot=SNAPSHOT,
    log:
        "<logs>/choose_snapshot/{dataset}/{wiki}.log",
    wildcard_constraints:
        dataset=f"{HISTORY}|{CONTENT}",
        wiki=WIKI_PATTERN,
    localrule: True
    conda:
        CONDA_ENV
    params:
        refreshes=refreshes_of,
        store=STORE,
        access=mirror_access_of,
    script:
        "../../scripts/remote/choose_snapshot.py"


rule download_snapshot_file:
    """Fetch what the store lacks of one file, check it, and link to it."""
    output:
        link=SNAPSHOT_FILE,
    log:
        "<logs>/download_snapshot_file/{dataset}/{wiki}/{date}/{file}.log",
    wildcard_constraints:
        dataset=f"{HISTORY}|{CONTENT}",
        wiki=WIKI_PATTERN,
        date=r"[\d-]+",
        file=r"\w[\w.-]*",
    localrule: True
    conda:
        CONDA_ENV
    resources:
        connections=1,
    params:
        store=STORE,
        access=mirror_access_of,
    script:
        "../../scripts/remote/download_snapshot_file.py"
