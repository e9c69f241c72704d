import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/desktop";
import { bash, read } from "./rig/scripts";

// `make pictures` copies this test's screenshots to the README.
test.use({ screenSize: "1440x900", aside: "Carry past nine" });

const rod = `/** The beads of one digit: the upper is worth five, and each lower one. */
export class Rod {
  upper = 0;
  lower = 0;

  get digit() {
    return this.upper * 5 + this.lower;
  }

  /** Adds a digit, and returns the carry. */
  add(digit) {
    const sum = this.digit + digit;
    this.upper = Math.floor(sum / 5);
    this.lower = sum % 5;
    return 0;
  }
}
`;

const rodTest = `import assert from "node:assert";
import { Rod } from "./rod.mjs";

const rod = new Rod();
assert.equal(rod.add(7), 0);
assert.equal(rod.digit, 7);
console.log("ok: a digit is added");
`;

const edit = (path: string, oldText: string, newText: string) => ({
  name: "edit",
  args: { path, edits: [{ oldText, newText }] },
});

test("in the real window, a task's changes and the permission map", async ({ desktop, world }) => {
  const request = "7 + 5 shows 12 on one rod. Make it carry, and add a test.";
  for (const name of ["sum.sh", "test.sh"]) rmSync(join(world.project, name));
  world.write("src/rod.mjs", rod);
  world.write("src/rod.test.mjs", rodTest);
  const git = "git add . && git -c user.name=Tester -c user.email=tester@localhost commit -qm Start";
  execFileSync("sh", ["-c", git], { cwd: world.project, env: world.env });
  writeFileSync(join(world.env.SKEP_HOME, "window.json"), '{"Width": 1440, "Height": 900}');
  await world.script({ text: "It models a soroban." }, { text: "One test covers adding." });
  for (const earlier of ["What does this project do?", "Which parts have tests?"])
    await world.skep("run", earlier);
  await world.script(
    { thinking: "A rod can only show 0 to 9.", calls: [read("src/rod.mjs")] },
    {
      text: "`add` keeps the whole sum on the rod, and always returns a carry of 0.",
      calls: [
        edit(
          "src/rod.mjs",
          "Math.floor(sum / 5);\n    this.lower = sum % 5;\n    return 0;",
          "Math.floor((sum % 10) / 5);\n    this.lower = sum % 5;\n    return Math.floor(sum / 10);",
        ),
      ],
    },
    {
      calls: [
        edit(
          "src/rod.test.mjs",
          'added");\n',
          'added");\n\nassert.equal(rod.add(5), 1);\nassert.equal(rod.digit, 2);\nconsole.log("ok: a sum over nine carries");\n',
        ),
      ],
    },
    { calls: [bash("node src/rod.test.mjs")] },
    {
      expect: "ok: a sum over nine",
      text: "7 + 5 now leaves **2** on the rod and carries **1**. Both tests pass.",
    },
  );

  await desktop.launch();
  await desktop.click("New session in abacus");
  await desktop.shows("What shall we do in abacus?");
  await desktop.send(request);
  await desktop.shows("2 files changed");
  await desktop.click("Changes");
  const coloured = () => document.querySelectorAll('[aria-label="Changes"] [style*=keyword]').length;
  await expect.poll(() => desktop.page.evaluate(coloured)).toBeGreaterThan(0);
  const shoot = (name: string) =>
    desktop.xdotool("mousemove", 1439, 899, "sleep", 1).then(() => desktop.screenshot(name));
  await shoot("readme-window");
  await desktop.click("Permissions");
  await desktop.shows("Model providers");
  await shoot("readme-permissions");
  expect(desktop.page.errors).toEqual([]);
});
