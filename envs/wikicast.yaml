# For `snakemake --sdm conda`. The library itself comes from wherever Snakemake found it.
# These are the builds that `make install` pins, so both give the same results.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - git
  - pip
  - pip:
      - backports.zstd==1.9.0
      - chardet==7.8.0
      - duckdb==2.0.1
      - filelock==4.7.0
      - inflate64==1.0.4
      - Jinja2==3.1.6
      - liac-arff==2.5.0
      - lightgbm==4.7.0
      - lxml==6.2.1
      - mwparserfromhell==0.7.2
      - numba==0.68.1
      - numpy==2.4.6
      - osqp==1.1.3
      - pandas==3.1.2
      - phpserialize==1.3
      - py7zr==1.1.4
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.11.0
      - python-dateutil==4.0.0
      - PyYAML==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - urllib3==2.8.1
      - xopen==2.1.0
