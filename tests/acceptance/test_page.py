"""The web page in headless Chromium, on the embedded service."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lncsift.service.home import ADDRESS, KEY, read_note
from scripts.cluster import embedded_service
from tests.annotations import annotation, stringtie, toy_genome
from tests.support import EXAMPLE, lncsift, table_rows

MARKUP = "<img src=x onerror=alert(1)>"
PATIENCE_MS = 120_000
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector("#drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    """The service's address and its key."""
    home = tmp_path_factory.mktemp("home")
    serve = embedded_service(home, "--port", "0", "--concurrency", "1").start()
    try:
        serve.wait_ready()
        yield f"{read_note(home, ADDRESS)}/", read_note(home, KEY)
    finally:
        serve.stop()


@pytest.fixture
def page(browser, served):
    """A new visitor. No test may make the page throw, alert, or reach another host."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", faults.append)
    context.on("request", lambda request: request.url.startswith(served[0]) or faults.append(request.url))
    context.on("dialog", lambda dialog: (dialog.type == "confirm" or faults.append(dialog), dialog.accept()))
    yield context.new_page()
    context.close()
    assert not faults


@pytest.fixture
def entered(page, served):
    page.goto("{}#key={}".format(*served))
    expect(page.get_by_role("heading", name="New job")).to_be_visible()
    return page


def classify(page, name, state="succeeded"):
    with page.expect_response(lambda response: response.status == 202) as answer:
        page.get_by_role("button", name="Classify").click()
    job = page.locator(".job", has_text=answer.value.json()["id"])
    expect(job.locator(".state")).to_have_text(state)
    expect(job.locator("h3")).to_have_text(name)
    return job


def download(page, job, name):
    job.get_by_role("button", name="Files").click()
    with page.expect_download() as saved:
        job.get_by_role("button", name=name).click()
    assert saved.value.suggested_filename == name
    return saved.value.path().read_text()


def test_a_key_is_asked_for_checked_and_forgotten(page, served):
    url, key = served
    page.goto(url)
    for attempt in ("wröng ✓", f" {key} "):
        page.get_by_label("API key").fill(attempt)
        page.get_by_role("button", name="Continue").click()
        expect(page.locator("main" if key in attempt else "#entry .error")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_a_dropped_file_with_markup_in_its_name_and_ids(entered, served):
    assert entered.url == served[0]
    hostile_id = MARKUP.replace(" ", "/")
    text = f"{EXAMPLE.read_text()}>{hostile_id}\n"
    entered.evaluate(DROP, [f"{MARKUP}.fa", text])
    expect(entered.locator("#chosen b")).to_have_text(f"{MARKUP}.fa")
    job = classify(entered, f"{MARKUP}.fa")
    expect(job.locator(".counts")).to_contain_text("1 invalid")
    assert download(entered, job, "predictions.tsv") == lncsift("predict", "-", stdin=text.encode()).stdout

    with entered.context.expect_page() as opened:
        job.get_by_role("button", name="Open report").click()
    report = opened.value
    expect(report.locator("h1")).to_have_text(f"{MARKUP}.fa")
    expect(report.locator("#invalid")).to_contain_text(hostile_id)
    for each in (entered, report):
        assert each.locator("main img").count() == 0
        each.set_viewport_size({"width": 360, "height": 700})
        assert each.evaluate("document.documentElement.scrollWidth") <= 360


def test_an_annotation_with_its_genome(entered, tmp_path):
    genome, genes = toy_genome(10)
    (tmp_path / "genome.fa").write_text(genome)
    (tmp_path / "toy.gtf").write_text(annotation(stringtie, genes))
    entered.locator("#file").set_input_files(tmp_path / "toy.gtf")
    entered.get_by_role("button", name="Classify").click()
    expect(entered.locator("#submission .error")).to_contain_text("needs its genome")
    entered.get_by_label("Genome").set_input_files(tmp_path / "genome.fa")
    rows = table_rows(download(entered, classify(entered, "toy.gtf"), "genes.tsv"))
    assert [row["gene_id"] for row in rows] == [gene.id for gene in genes]


def test_pasted_text_is_classified_or_fails_with_its_cause(entered):
    entered.get_by_label("Or paste sequences").fill("ACGTTGCA" * 40)
    entered.get_by_label("Evidence columns").check()
    [row] = table_rows(download(entered, classify(entered, "pasted sequences"), "predictions.tsv"))
    assert (row["length"], row["gc"]) == ("320", "0.5000")

    entered.get_by_label("Or paste sequences").fill("@read\nACGT\n+\nII")
    job = classify(entered, "pasted sequences", "failed")
    expect(job.locator(".error")).to_contain_text("FASTQ")
    job.get_by_role("button", name="Delete").click()
    expect(job).to_have_count(0)


def test_older_jobs_are_a_page_away(entered):
    for number in range(11):
        entered.evaluate(DROP, [f"sample{number}.fa", ">a\nACGT\n"])
        entered.get_by_role("button", name="Classify").click()
        expect(entered.locator("#drop")).to_be_visible()
    expect(entered.locator(".job h3").first).to_have_text("sample10.fa")
    entered.get_by_role("button", name="Older").click()
    expect(entered.locator(".job h3").first).to_have_text("sample0.fa")
    entered.get_by_role("button", name="Newer").click()
    expect(entered.locator(".job h3")).to_have_text([f"sample{number}.fa" for number in range(10, 0, -1)])
