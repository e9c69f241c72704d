import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { bash } from "./rig/scripts";
import type { World } from "./rig/world";

const git = ({ project, env }: World, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=u", "-c", "user.email=u@localhost", ...args], {
    cwd: project,
    env,
    encoding: "utf8",
  });

const worktrees = ({ env }: World) => `${env.SKEP_HOME}-worktrees`;

async function chooseWorktree(app: App) {
  await app.button("Work: In the folder").press("Enter");
  await app.page.getByRole("menuitemradio", { name: "In a new worktree" }).press("Enter");
}

async function open(app: App) {
  app.world.write(".gitignore", "*.conf\n");
  git(app.world, "symbolic-ref", "HEAD", "refs/heads/main");
  git(app.world, "add", ".");
  git(app.world, "commit", "-m", "one");
  await app.open();
}

async function mend(app: App) {
  await app.world.script(
    { calls: [bash("sed -i 's/ - / + /' sum.sh; echo new > notes.md")] },
    { text: "Mended." },
  );
  await app.send("Mend the sum");
  await app.finished("Mended.");
}

test("a session is set up in a worktree, works there, and is merged into a dirty checkout", async ({
  app,
  page,
  world,
}) => {
  await open(app);
  world.write("local.conf", "port=1\n");
  world.write("sum.sh", `#!/bin/sh\n${world.read("sum.sh")}`);
  await app.command("/settings");
  await app.dialog.getByRole("radio", { name: "Worktrees" }).check();
  await app.dialog.getByLabel("Ignored files to copy").fill("*.conf");
  await app.dialog.getByLabel("Set-up command").fill("cat local.conf");
  await page.keyboard.press("Shift+Tab");
  await expect(app.dialog.getByText(/From .*settings.json/)).toHaveCount(2);
  await app.review("worktree-settings");
  await page.keyboard.press("Escape");

  await chooseWorktree(app);
  await expect(page.getByText("From main, without your changes to 1 file")).toBeVisible();
  await app.review("worktree-choice");
  await mend(app);
  await expect(app.transcript).toContainText(/Copied local.conf.*port=1/s);
  await expect(page.locator("header").getByText(/^skep\/mend-the-sum-/)).toBeVisible();
  await expect(
    app.sidebar.getByRole("list", { name: "abacus" }).getByRole("img", { name: "In a worktree" }),
  ).toBeVisible();
  await app.button("Changes: 2 files").click();
  await expect(page.getByRole("complementary", { name: "Changes" })).toContainText("$1 + $2");
  expect(world.read("sum.sh")).toContain("$1 - $2");
  await app.review("worktree-session");
  await app.button("Changes: 2 files").click();

  // Only the worktree has this file.
  await app.message.fill("@note");
  await expect(page.getByRole("option", { name: "notes.md" })).toBeVisible();
  await app.message.fill("");
  writeFileSync(join(world.home, ".bash_profile"), "PS1='ready> '");
  await app.button("Terminal and jobs").click();
  const screen = page.locator(".xterm-rows");
  await expect(screen).toContainText("ready>");
  await page.keyboard.type("echo typed >> notes.md; echo do''ne\n");
  await expect(screen).toContainText("done");
  await app.button("Hide the panel").click();

  await app.button("Merge…").click();
  await expect(app.dialog.getByRole("listitem")).toHaveText([
    /Modifysum.sh.*your uncommitted changes in it are kept/,
    /Addnotes.md/,
  ]);
  await app.dialog.getByRole("button", { name: "sum.sh" }).click();
  await app.review("worktree-merge");
  await app.dialog.getByLabel("Commit message").fill("Add, not subtract");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toContainText("Merged into main.");
  expect(world.read("sum.sh")).toMatch(/^#!\/bin\/sh.*\$1 \+ \$2/s);
  expect(world.read("notes.md")).toBe("new\ntyped\n");
  expect(git(world, "log", "-1", "--format=%s") + git(world, "status", "--short")).toBe(
    "Add, not subtract\n M sum.sh\n",
  );

  await app.button("Remove the worktree…").click();
  await app.button("Remove").click();
  await expect(app.button("Merge…")).toBeHidden();
  expect([readdirSync(worktrees(world)), git(world, "branch")]).toEqual([[], "* main\n"]);
});

test("the user's own edit blocks a merge, and the agent resolves it once it is committed", async ({
  app,
  page,
  world,
}) => {
  await open(app);
  await chooseWorktree(app);
  await mend(app);
  world.write("notes.md", "mine\n");
  await app.command("/merge");
  await expect(app.dialog).toContainText("1 file can't be written in your checkout.");
  await expect(app.button("Merge")).toBeDisabled();
  await page.keyboard.press("Escape");

  git(world, "add", ".");
  git(world, "commit", "-m", "mine");
  await app.command("/merge");
  await app.dialog.getByRole("button", { name: "Conflict notes.md" }).click();
  await app.review("worktree-conflict");
  await world.script(
    { expect: "notes.md", calls: [bash("echo both > notes.md; git add notes.md")] },
    { text: "Resolved." },
  );
  await app.button("Have the agent resolve it").press("Enter");
  await app.finished("Resolved.");
  expect(world.read("notes.md")).toBe("mine\n");

  await app.command("/merge");
  await expect(app.button("Merge")).toBeEnabled();
  await app.button("Merge").press("Enter");
  await expect(page.getByRole("main")).toContainText("Merged into main.");
  expect(world.read("notes.md")).toBe("both\n");
  await app.command("/merge");
  await expect(app.dialog).toContainText("There is nothing to merge");
});

test("deleting a session warns of unmerged work, and keeps it on its branch", async ({
  app,
  page,
  world,
}) => {
  await open(app);
  await chooseWorktree(app);
  await mend(app);
  await app.command("/delete");
  await expect(app.dialog).toContainText(
    "Unmerged work (changes to 2 files) is kept on the branch skep/mend-the-sum-",
  );
  await app.review("worktree-delete");
  await app.button("Delete").click();
  await expect(app.session("Mend the sum")).toBeHidden();
  await expect(page.getByRole("main")).toContainText("is kept on the branch");
  expect(git(world, "log", "--branches=skep", "-1", "--format=", "--name-only")).toBe("notes.md\nsum.sh\n");
});

test("a worktree that can't be made, or has gone, is explained", async ({ app, page, world }) => {
  app.callsMayFail = true;
  await app.open();
  await chooseWorktree(app);
  await expect(page.getByText("A worktree starts from a commit")).toBeVisible();
  await app.command("Mend the sum");
  await expect(page.getByRole("alert")).toContainText("Commit something, or work in the folder.");
  await expect(app.message).toHaveValue("Mend the sum");

  git(world, "add", ".");
  git(world, "commit", "-m", "one");
  await mend(app);
  rmSync(worktrees(world), { recursive: true });
  await page.reload();
  await expect(page.getByRole("main")).toContainText("This session's worktree has gone.");
  await app.button("Go on without it…").click();
  await app.button("Remove").click();
  await expect(app.dialog).toBeHidden();
  await app.talk(["Hello", "Hi."]);
});
