"""The report in headless Chromium, and the trace against its format. Run by .ci/steps/report."""

import bisect
import json
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import onnx
from playwright.sync_api import expect, sync_playwright

DENSE = Path("examples/assembly/dense.vta")
DIGITS = Path("examples/digits")
ROUNDS = 10_000
LONG = (
    ".data zeros count=4096\nload uop[0] dram=zeros size=1\nreset uop[0] push_prev\n"
    + "load inp[0] dram=zeros size=1 pop_next\nload wgt[0] dram=zeros size=1 push_next\n"
    "gemm uop[0] iter=8 pop_prev push_prev\n" * ROUNDS + "finish\n"
)
COUNT_COLOURED = """canvas => {
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, i) => i % 4 == 0 && Math.abs(red - data[i + 2]) > 40).length;
}"""


class Check(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def program(self, text, name="program.vta"):
        (self.folder / name).write_text(text)
        return self.folder / name

    def write(self, program, option, name, *more, status=0):
        command = ["build/bin/vtakit", "run", program, option, self.folder / name, *more]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return self.folder / name


class Trace(Check):
    def arrows(self, program, *more):
        """Binds each end of a flow to the slice around it, with times cut to whole nanoseconds."""
        trace = self.write(program, "--trace", "trace.json", *more)
        events = json.loads(trace.read_text())["traceEvents"]
        names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        self.assertEqual(list(names.values()), ["load", "compute", "store"])
        tracks = {tid: [] for tid in names}
        for event in (e for e in events if e["ph"] == "X"):
            track, begin = tracks[event["tid"]], int(event["ts"] * 1000)
            self.assertLessEqual(track[-1][1] if track else 0, begin)
            track.append((begin, begin + int(event["dur"] * 1000), event["args"]["index"]))

        ends = {"s": {}, "f": {}}
        for event in (e for e in events if e["ph"] in ends):
            track, time = tracks[event["tid"]], int(event["ts"] * 1000)
            begin, end, index = track[bisect.bisect(track, (time,)) - 1]
            self.assertTrue(begin < time < end)
            self.assertEqual(event.get("bp"), "e" if event["ph"] == "f" else None)
            ends[event["ph"]][event["id"]] = (time, index)
        self.assertEqual(ends["s"].keys(), ends["f"].keys())
        self.assertTrue(all(ends["s"][flow] < ends["f"][flow] for flow in ends["s"]))
        return [(ends["s"][flow][1], ends["f"][flow][1]) for flow in ends["s"]]

    def test_arrows_join_givers_and_takers(self):
        self.assertEqual(self.arrows(DENSE), [(1, 4), (6, 7), (7, 8)])

    def test_slices_never_overlap_at_an_odd_clock(self):
        arrows = self.arrows(self.program(LONG), "--clock", "333")
        self.assertEqual(arrows, [(i, i + 1) for i in range(1, 3 * ROUNDS + 1) if i % 3 != 2])


class Report(Check):
    @classmethod
    def setUpClass(cls):
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        cls.addClassCleanup(cls.browser.close)

    def open(self, file, width=1200):
        page = self.browser.new_page(viewport={"width": width, "height": 900})
        problems = []
        page.on("pageerror", problems.append)
        page.on("request", lambda r: r.url == file.as_uri() or problems.append(r.url))
        self.addCleanup(lambda: self.assertEqual(problems, []))
        page.goto(file.as_uri())
        return page

    def view(self, page):
        page.evaluate("new Promise(requestAnimationFrame)")
        text = page.locator("#range").inner_text().replace(",", "")
        return [int(number) for number in re.findall(r"\d+", text)]

    def test_a_click_tells_of_an_instruction(self):
        page = self.open(self.write(DENSE, "--report", "report.html"))
        expect(page.locator("#verdict")).to_contain_text("Memory latency bounds this run")
        expect(page.locator(".roofline circle")).to_be_visible()
        expect(page.locator(".bars .bar")).to_have_count(3)
        timeline = page.locator("#timeline")
        timeline.click(position={"x": timeline.bounding_box()["width"] / 2, "y": 40})
        page.mouse.move(0, 0)
        expect(page.locator("#detail")).to_contain_text("load wgt[0] dram=112 size=1 push_next")
        expect(page.locator("#detail")).to_contain_text("256 bytes · token to 4")

    def test_30000_instructions_zoom_and_move(self):
        page = self.open(self.write(self.program(LONG), "--report", "report.html"))
        expect(page.locator(".figures")).to_contain_text("30,003")
        whole = self.view(page)
        self.assertGreater(page.locator("#timeline").evaluate(COUNT_COLOURED), 50_000)

        page.locator("#timeline").hover()
        page.mouse.wheel(0, -1500)
        expect(page.locator("#range")).not_to_contain_text("cycles 0 to")
        begin, end = self.view(page)
        self.assertLess(end - begin, whole[1] / 100)
        page.mouse.down()
        page.mouse.move(200, 300, steps=3)
        page.mouse.up()
        moved = self.view(page)
        self.assertGreater(moved[0], begin)
        self.assertAlmostEqual(moved[1] - moved[0], end - begin, delta=1)

        page.locator("#fit").click()
        self.assertEqual(self.view(page), whole)
        page.locator("[data-show]").first.click()
        expect(page.locator("#detail")).to_contain_text("load wgt[0]")
        self.assertLess(self.view(page)[1], 1000)

    def test_a_title_stays_text_and_a_phone_holds_the_page(self):
        name = '<img src=x onerror=alert(1)>&amp;"{title}.vta'
        page = self.open(self.write(self.program("finish", name), "--report", "r.html"), width=380)
        expect(page.locator("h1")).to_have_text(name)
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 380)

    def test_layers_show_by_name_and_their_names_stay_text(self):
        name = "</script><img src=x onerror=alert(1)>{layers}"
        model = onnx.load(DIGITS / "digits.onnx")
        next(node for node in model.graph.node if node.op_type == "Gemm").name = name
        onnx.save(model, self.folder / "model.onnx")
        files = [self.folder / "model.onnx", DIGITS / "samples.npy"]
        command = ["build/bin/vtakit", "infer", *files, "--report", self.folder / "report.html"]
        subprocess.run(command, check=True, capture_output=True)

        page = self.open(self.folder / "report.html")
        whole = self.view(page)
        page.get_by_role("button", name=name).click()
        self.assertGreater(self.view(page)[0], whole[1] / 2)
        expect(page.locator("#spans")).to_be_visible()
        page.locator("#spans").hover()
        expect(page.locator("#spans")).to_have_attribute("title", name)

    def test_a_fault_leaves_a_page(self):
        program = self.program("load inp[0] size=0\nfinish pop_prev")
        page = self.open(self.write(program, "--report", "report.html", status=1))
        expect(page.locator("#verdict")).to_contain_text("A fault stopped this run")

    def test_fragments_in_one_page_are_independent(self):
        command = ["build/tests/report_fragment", DENSE, self.program("finish"), DENSE]
        host = self.folder / "notebook.html"
        host.write_bytes(b'<meta charset="utf-8">' + subprocess.check_output(command))
        first, _, third = self.open(host).frames[1:]
        whole = self.view(third)
        first.locator("#zoom-in").click()
        self.assertNotEqual(self.view(first), whole)
        self.assertEqual(self.view(third), whole)
        self.assertTrue(first.evaluate("document.documentElement.scrollHeight <= innerHeight"))


if __name__ == "__main__":
    unittest.main()
