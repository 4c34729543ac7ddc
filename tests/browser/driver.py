"""The page as its user handles it."""

import re
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import expect

from tests.server.running import PATIENCE_SECONDS

_REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
  console.error(`The policy's ${event.violatedDirective} blocked ${event.blockedURI}`))"""


class Driver:
    """One tab. `page` is Playwright's, for all that has no helper here."""

    def __init__(self, browser, url, size=(1280, 720), **context_options):
        self.url = url
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, **context_options)
        self.context.set_default_timeout(PATIENCE_SECONDS * 500)
        self.context.add_init_script(_REPORT_VIOLATIONS)
        self.page = self.context.new_page()
        self._complaints, self._tolerated = [], []
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self._complaints.append(error.stack or str(error)))
        self.page.on("request", self._on_request)

    def tolerate(self, pattern):
        """Expect console errors that match, such as the "status of 422" of a refused upload."""
        self._tolerated.append(pattern)

    def close(self):
        """Close the tab, and give the complaints that were not expected."""
        self.context.close()
        return [c for c in self._complaints if not any(re.search(p, c) for p in self._tolerated)]

    def visit(self, path="/", **query):
        self.page.goto(self.url + path + (f"?{urlencode(query, doseq=True)}" if query else ""))

    def open_run(self, run_id, step=0, **query):
        self.visit(f"/runs/{run_id}", step=step, **query)
        self.drawn(step)

    def open_graph(self, graph_id, **query):
        self.visit(f"/graphs/{graph_id}", **query)
        self.drawn(0)

    def drawn(self, step=None):
        """Wait until that step, or any, is painted, and give its number."""
        mark = "data-drawn" if step is None else f'data-drawn="{step}"'
        return int(self.page.wait_for_selector(f"body[{mark}]").get_attribute("data-drawn"))

    def press(self, key, arrives_at=None):
        self.page.keyboard.press(key)
        if arrives_at is not None:
            self.drawn(arrives_at)

    def query(self):
        return dict(parse_qsl(urlsplit(self.page.url).query, keep_blank_values=True))

    def opened_id(self, kind):
        """The id in the address, once it is that of "runs" or of "graphs"."""
        self.page.wait_for_url(re.compile(f"/{kind}/"))
        return urlsplit(self.page.url).path.split("/")[-1]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def panel(self, title):
        """Open a tab of the inspector, and give its content."""
        self.page.get_by_role("tab", name=re.compile(f"^{title}")).click()
        return self.page.get_by_role("tabpanel", name=title)

    @property
    def reason(self):
        return self.page.get_by_role("region", name="Reason")

    @property
    def alert(self):
        return self.page.get_by_role("alert")

    def nodes(self, **data):
        """The nodes on the canvas, by `name`, `op` or `mark` (added, removed, changed)."""
        wanted = "".join(f'[data-{key}="{_css(value)}"]' for key, value in data.items())
        return self.page.get_by_role("list", name="Visible nodes").locator(f"button{wanted}")

    def click_node(self, name, count=1):
        """With the mouse, where the node is painted."""
        node = self.nodes(name=name)
        expect(node).to_be_attached()
        position = {axis: float(node.get_attribute(f"data-{axis}")) for axis in "xy"}
        self.page.get_by_test_id("graph-view").click(position=position, click_count=count)

    def find(self, words):
        """Search, and go to the first match."""
        self.press("/")
        self.page.get_by_label("Search nodes").fill(words)
        self.press("Enter")

    def choose_files(self, *paths):
        """On the home page: files, or one folder."""
        label = "Choose a folder" if Path(paths[0]).is_dir() else "Choose files"
        self.page.get_by_label(label).set_input_files(paths)

    def drop(self, *paths):
        """Drag files or folders from the desktop onto whatever page is open."""
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        self.page.wait_for_selector("header")
        session = self.context.new_cdp_session(self.page)
        for phase in ("dragEnter", "dragOver", "drop"):
            session.send(
                "Input.dispatchDragEvent", {"type": phase, "x": 400, "y": 300, "data": data}
            )

    def start_export(self, label):
        self.page.get_by_title("Export", exact=True).click()
        self.button(label).click()

    def export(self, label):
        """Choose from the Export menu, and give Playwright's `Download`."""
        with self.page.expect_download() as download:
            self.start_export(label)
        return download.value

    def _on_console(self, message):
        if message.type == "error":
            self._complaints.append(f"{message.text} at {message.location['url']}")

    def _on_request(self, request):
        if request.url.startswith("http") and not (self.url and request.url.startswith(self.url)):
            self._complaints.append(f"A request went to another host: {request.url}")


def _css(text):
    return re.sub(r"[^\w]", lambda match: f"\\{ord(match[0]):06x}", text)
