from wikicast.forecast.settings import ForecastSettings
from wikicast.report.forecast.findings import read_community_findings
from wikicast.report.forecast.page import write_report
from wikicast.runtime.jobs import logged

with logged(snakemake.log[0]):
    findings = read_community_findings(
        dict(snakemake.input.items()), ForecastSettings(**snakemake.params.settings)
    )
    write_report(snakemake.output.page, snakemake.wildcards.community, findings)
