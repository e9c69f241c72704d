import { execFileSync } from "node:child_process";
import { expect } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { bash, gate } from "./rig/scripts";

const sh = ({ world }: App, script: string) =>
  execFileSync("bash", ["-ec", script], { cwd: world.project, env: world.env, encoding: "utf8" });

const paneOf = ({ page }: App) => page.getByRole("complementary", { name: "Changes" });

const beads = `package abacus

import "errors"

// A Rod holds the beads of one digit.
type Rod struct {
	Upper, Lower int
}

// Value returns the digit that the rod shows.
func (r Rod) Value() int {
	return r.Upper*4 + r.Lower
}

// Clear moves every bead away from the bar.
func (r *Rod) Clear() { *r = Rod{} }

// Set makes the rod show a digit.
func (r *Rod) Set(digit int) error {
	if digit > 9 {
		return errors.New("bad digit")
	}
	r.Upper, r.Lower = digit/5, digit%5
	return nil
}
`;

async function turn(app: App, message: string, command: string) {
  await app.world.script({ calls: [bash(command)] }, { text: `Done: ${message}.` });
  await app.send(message);
  await app.finished(`Done: ${message}.`);
}

async function start(app: App) {
  app.world.write("rods/rod.go", beads);
  app.world.write(".gitignore", ".env\n");
  app.world.write(".env", "KEY=secret\n");
  sh(app, "git config --global user.name Tester; git config --global user.email tester@localhost");
  sh(app, "git checkout -qb main; git add .; git commit -qm one");
  await app.open();
  await turn(
    app,
    "Mend the rods",
    `sed -i 's/Upper\\*4/Upper*5/; s/digit > 9/digit < 0 || digit > 9/; s/bad digit/a digit is from 0 to 9/' rods/rod.go
     printf '# Abacus\\n\\nAsk @sum.sh.\\n' > README.md`,
  );
}

test("the pane shows a turn, the session or the working tree, and keeps up with them", async ({
  app,
  page,
  world,
}) => {
  const pane = paneOf(app);
  const files = pane.getByRole("listitem");
  await start(app);
  await turn(app, "Mend the sum", "sed -i 's/ - / + /' sum.sh");
  await app.button("Session Tree").click();
  await app.button("2 files changed +6 −3").click();
  await expect(app.tree).toBeHidden();
  await expect(pane).toContainText("Mend the rods");
  await expect(files).toHaveText([/README.md\+3 −0/, /rod.go\+3 −3.*Upper\*4.*Upper\*5/s]);
  const keyword = pane.getByText("return", { exact: true }).first();
  await expect(keyword).toHaveCSS("color", "rgb(122, 62, 177)");
  await expect(pane.getByRole("link", { name: "Open rods/rod.go at line 12" }).first()).toBeVisible();
  await app.review("changes-turn");

  await pane.getByRole("radio", { name: "Session" }).click();
  await expect(files).toHaveCount(3);
  await expect(app.button("Changes: 3 files")).toBeVisible();
  await world.script({ calls: [bash("rm test.sh")] }, { calls: [gate] }, { text: "Tidied." });
  await app.send("Tidy up");
  await expect(files.last()).toContainText("test.sh");
  await expect(app.button("Revert sum.sh")).toBeDisabled();
  world.write("go", "");
  await app.finished("Tidied.");

  await pane.getByRole("radio", { name: "Uncommitted" }).click();
  await expect(files).toHaveCount(5);
  sh(
    app,
    "rm go; printf 'a\\0' > logo.png; git mv .gitignore rods/; echo .env > .git/info/exclude; chmod +x sum.sh",
  );
  await app.refocus();
  await expect(pane).toContainText(/It isn't text.*It was .gitignore.*from 644 to 755/s);
  await expect(pane).not.toContainText("secret");
  await app.button("Collapse all files").click();
  await app.review("changes-tree");
  await pane.getByLabel("Filter the files").fill("ROD.");
  await expect(files).toHaveCount(1);
  await page.keyboard.press("Escape");
  await expect(files).toHaveCount(6);

  const width = async () => (await pane.boundingBox())?.width ?? 0;
  const before = await width();
  await pane.getByRole("separator").press("ArrowLeft");
  expect(await width()).toBeGreaterThan(before);
  await page.keyboard.press("Escape");
  await expect(app.message).toBeFocused();
});

test("a hunk or a file is reverted and brought back, but never over a later edit", async ({
  app,
  page,
  world,
}) => {
  const pane = paneOf(app);
  await start(app);
  const mended = world.read("rods/rod.go");
  await page.keyboard.press("Control+Shift+G");
  await app.button("Revert lines 17–24 of rods/rod.go").press("Enter");
  await expect(pane).not.toContainText("from 0 to 9");
  expect(world.read("rods/rod.go")).toBe(beads.replace("*4", "*5"));
  await expect(app.transcript).toContainText("reverted the change near line 20");
  await app.button("Revert README.md").click();
  await expect(app.button("Changes: 1 file")).toBeVisible();
  await app.review("changes-reverted");

  await app.button("Undo").click();
  await expect(pane).toContainText("Reverted a part of rods/rod.go.");
  await app.button("Undo").click();
  await expect(pane).toContainText("from 0 to 9");
  expect([world.read("rods/rod.go"), world.read("README.md")]).toEqual([
    mended,
    "# Abacus\n\nAsk @sum.sh.\n",
  ]);

  app.callsMayFail = true;
  await page.route("**/Revert", (route) => {
    world.write("README.md", "mine\n");
    return route.continue();
  });
  await app.button("Revert README.md").click();
  await expect(pane.getByRole("alert")).toContainText("it has changed since it was shown");
  expect(world.read("README.md")).toBe("mine\n");
});

test("comments on a line and on ranges are kept, and sent as one message", async ({ app, page, world }) => {
  const pane = paneOf(app);
  await start(app);
  await app.command("/changes");
  await app.button("Comment on removed line 12").focus();
  for (const key of ["Shift+ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Name this five.");
  await page.keyboard.press("Enter");
  await expect(app.button("Comment on line 12")).toBeFocused();
  await app.button("Comment on line 1").click();
  await page.keyboard.type("Say more.");
  await app.button("Comment on line 3").click({ modifiers: ["Shift"] });
  await app.button("Comment on line 20").click();
  await page.keyboard.press("Escape");

  await page.reload();
  await expect(pane.getByRole("textbox", { name: "Comment on lines 1–3" })).toHaveValue("Say more.");
  await app.review("changes-comments");
  sh(app, "rm README.md");
  await app.refocus();
  await expect(pane.getByRole("listitem")).toHaveCount(1);
  await app.button("2 comments").click();
  await expect(pane.getByRole("textbox", { name: "README.md, lines 1–3" })).toHaveValue("Say more.");
  await world.script({
    expect:
      "rods/rod.go, line 12:\n```diff\n-\treturn r.Upper*4 + r.Lower\n+\treturn r.Upper*5 + r.Lower\n```\nName this five.\n\nREADME.md, lines 1–3:",
    reject: "Prints the sum",
    text: "Will do.",
  });
  await page.setViewportSize({ width: 1440, height: 300 });
  await app.transcript.getByText("Mend the rods", { exact: true }).hover();
  await page.mouse.wheel(0, -5000);
  await expect(app.transcript.getByText("Done: Mend the rods.")).not.toBeInViewport();
  await app.button("Send to the agent").click();
  await app.finished("Will do.");
  await expect(app.transcript.getByText("Will do.")).toBeInViewport();
  await expect(app.message).toBeFocused();
  await expect(pane.getByRole("region", { name: "Comments" })).toBeHidden();
  await expect(app.transcript.locator("pre").filter({ hasText: "+\treturn r.Upper*5" }).last()).toBeVisible();
  await expect(app.transcript).toContainText("Name this five.");
  await expect(app.transcript).not.toContainText("```");
  await app.review("comments-sent");
});

test("a commit shows a hook's refusal, and leaves what was staged elsewhere", async ({
  app,
  page,
  world,
}) => {
  await start(app);
  world.write(
    ".git/hooks/pre-commit",
    "#!/bin/sh\ngrep -q Licence README.md || { echo 'README.md names no licence'; exit 1; }\n",
  );
  sh(app, "chmod +x .git/hooks/pre-commit; echo '# mine' >> test.sh; git add test.sh");
  await app.command("/commit");
  await expect(app.dialog).toContainText("What you staged in 1 other file stays staged");
  await page.keyboard.type("Mend the rods");
  await app.review("commit");
  await page.keyboard.press("Control+Enter");
  await expect(app.dialog).toContainText("README.md names no licence");
  await app.review("commit-refused");

  sh(app, "echo Licence >> README.md");
  app.callsMayFail = true;
  await app.button("Commit 2 files").click();
  await expect(app.dialog).toContainText("has changed since it was shown");
  await expect(app.dialog.getByRole("listitem").first()).toContainText("+4");
  await app.dialog.getByRole("checkbox", { name: "README.md" }).check();
  await app.button("Commit 2 files").click();
  await expect(page.getByRole("main")).toContainText(/Committed.\[main \w+\] Mend the rods/);
  expect(sh(app, "git show --name-only --format=%an; git status --short")).toBe(
    "Tester\n\nREADME.md\nrods/rod.go\nM  test.sh\n",
  );
});

test("a double click reverts once, and an undo can overwrite a later edit", async ({ app, page, world }) => {
  const pane = paneOf(app);
  sh(app, "seq 60 > n; printf b > end");
  await app.open();
  await turn(app, "Change", "sed -i 's/^[135]0$/x/' n; echo >> end");
  await app.command("/changes");
  await expect(pane).toContainText("b (no newline at the end)");
  await app.button("Revert lines 7–13 of n").click();
  await expect(app.button("Revert lines 7–13 of n")).toBeHidden();
  for (const name of ["Revert lines 27–33 of n", "Revert n"])
    await app.button(name).dispatchEvent("click", { detail: 2 });
  await app.button("Revert end").click();
  await expect(pane).toContainText("2 reverts so far");
  expect(world.read("n").match(/x/g)).toHaveLength(2);

  world.write("end", "mine");
  await app.button("Undo").click();
  await page.getByLabel("Overwrite conflicts").check();
  await app.button("Undo the rewind").click();
  await expect(page.getByRole("main")).toContainText("The rewind is undone.");
  expect(world.read("end")).toBe("b\n");
});

test("a commit ticks only what is surely the agent's, and its notices go", async ({ app, page, world }) => {
  const pane = paneOf(app);
  await start(app);
  await world.script(
    { calls: [bash("echo started; until [ -e .git/go ]; do sleep 0.05; done")] },
    { text: "Passed." },
  );
  await app.send("Test it");
  await expect(app.transcript.getByText("started", { exact: true })).toBeVisible();
  sh(app, "echo mine > notes.txt; touch .git/go");
  await app.finished("Passed.");
  sh(app, "echo '// debug' >> rods/rod.go; git checkout -q --detach");
  await turn(app, "Slip", "touch slip");
  await app.command("/changes");
  await expect(pane).toContainText(/It changed while “echo started.*” ran, so that may be your own edit/);
  await app.button("Revert slip").click();
  await expect(app.button("Undo")).toBeVisible();

  await app.button("Commit…").click();
  const rows = app.dialog.getByRole("listitem");
  await expect(rows).toHaveText([
    /README.md/,
    /notes.txt.*your own edit/,
    /rod.go.*also has changes from outside/,
  ]);
  await expect(app.dialog).toContainText("Git is on no branch.");
  await page.keyboard.type("Add a page");
  await app.review("commit-doubts");
  await app.button("Commit 1 file").click();
  await expect(page.getByText("Committed.")).toBeVisible();
  expect(sh(app, "git show --name-only --format=")).toBe("README.md\n");
  await expect(app.button("Undo")).toBeHidden();
  await expect(page.getByText("Committed.")).toBeHidden({ timeout: 15_000 });
});

test("Uncommitted follows the terminal, another session and a click", async ({ app, page, world }) => {
  const pane = paneOf(app);
  await start(app);
  await app.command("/changes");
  await pane.getByRole("radio", { name: "Uncommitted" }).click();
  await page.keyboard.press("Control+`");
  await expect(page.getByRole("textbox", { name: "Terminal input" })).toBeFocused();
  await page.keyboard.type("sleep 1; touch typed\n");
  await expect(pane).toContainText("typed");

  await world.script({ calls: [bash("touch elsewhere")] }, { text: "Made." });
  await world.skep("run", "Make it");
  await expect(pane).toContainText("elsewhere");

  await page.waitForTimeout(1000);
  world.write("saved", "");
  await pane.getByLabel("Filter the files").click();
  await expect(pane).toContainText("saved");
});

test("only a part of 5,000 files, or of 50,000 lines, is drawn", async ({ app }) => {
  const pane = paneOf(app);
  await app.open();
  await app.talk(["Hello", "Hi."]);
  await app.button("Changes").click();
  await expect(pane).toContainText("This session has no changes.");
  await app.review("changes-none");
  await turn(
    app,
    "Generate",
    "seq -f 'var x = %g' 50000 > a.go; mkdir d; for i in $(seq 4999); do echo $i > d/$i; done",
  );
  await expect(pane).toContainText("5,000 files +54,999");
  await expect(pane.getByRole("listitem")).toHaveCount(100);
  await pane.getByRole("button", { name: "Added a.go" }).click();
  const lines = pane.getByRole("button", { name: "Comment on line" });
  await expect(lines).toHaveCount(400);
  await app.button("Show more: 49,600 lines to go").click();
  await expect(lines).toHaveCount(800);
});
