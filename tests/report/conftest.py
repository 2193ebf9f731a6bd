import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from tests.browser import launch_chromium
from tests.report.studies import ODD_GENES, ODD_NAMES, branching_study
from tests.studies import OPTIONS, planted_study


@pytest.fixture(scope="package")
def odd_study():
    return branching_study(ODD_NAMES, 500, ODD_GENES)


@pytest.fixture(scope="package")
def odd(client, odd_study, tmp_path_factory):
    """Every kind of figure but QuanTC's, with names that would break a page, a sheet, a formula or a path."""
    study, tree, pairs = odd_study
    targets = pd.DataFrame({"gene": ODD_GENES[:8], "direction": ["up", "down"] * 4})
    sets = tmp_path_factory.mktemp("sets") / "sets.gmt"
    sets.write_text(
        "".join("\t".join([name, name, *ODD_GENES[n::2]]) + "\n" for n, name in enumerate(ODD_NAMES[:2]))
    )
    return client.analyze(
        study,
        **OPTIONS,
        time_key="day",
        pairing="all",
        trajectory=tree,
        resource=pairs,
        targets=targets,
        n_perms=400,
        baselines=True,
        enrich=sets,
        condition_key="arm",
        sample_key="mouse",
        n_bootstrap=20,
    )


@pytest.fixture(scope="package")
def nothing(client):
    """One edge, on which no pair is significant."""
    study, pairs = planted_study()
    return client.analyze(study, **OPTIONS, subset=["edge=c"], resource=pairs, n_perms=400, fdr=0.001)


@pytest.fixture(scope="package")
def split(client, odd_study):
    study, _, pairs = odd_study
    return client.signal(study, groupby="edge", split_by="arm", resource=pairs, n_bootstrap=0)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast the file that needs it."""
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        yield browser


@pytest.fixture
def open_report(browser):
    """Opens a result's page, and afterwards insists that it raised no error and asked for nothing."""
    context, problems = browser.new_context(), []

    def open_report(folder, width=1400):
        page, address = context.new_page(), (folder / "report.html").as_uri()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on(
            "request",
            lambda sent: sent.url.startswith((address, "data:", "blob:")) or problems.append(sent.url),
        )
        page.goto(address)
        page.wait_for_selector("body[aria-busy=false]")
        return page

    yield open_report
    context.close()
    assert not problems
