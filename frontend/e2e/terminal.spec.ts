import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { bash } from "./rig/scripts";
import { canaryText } from "./rig/world";

/** Opens the project's terminal with its key, and waits for the prompt. */
async function openTerminal({ page, world }: App) {
  writeFileSync(join(world.home, ".bash_profile"), "PS1='\\W $ '");
  await page.keyboard.press("Control+`");
  const screen = page.locator(".xterm-rows");
  await expect(screen).toContainText("abacus $");
  const input = page.getByRole("textbox", { name: "Terminal input" });
  await expect(input).toBeFocused();
  return { screen, input, enter: (line: string) => page.keyboard.type(`${line}\n`) };
}

test("the terminal is the user's own, survives a reload, and starts again", async ({ app, page, world }) => {
  world.canary();
  await app.open();
  await app.talk(["Hello", "Hello to you."]);
  const { screen, input, enter } = await openTerminal(app);
  await expect(page.getByText("Your own, unconfined")).toBeVisible();
  await enter(String.raw`cat ~/notes.txt; printf '\xe8\x9c'; sleep 0.2; printf '\x82\n'; kept=$((6*7))`);
  await expect(screen).toContainText(`${canaryText}蜂`);
  await enter(
    String.raw`for c in 0 1 2 3 4 5 6 7; do printf '\e[3%dmcolour %d\e[m ' $c $c; done; echo; git status -s`,
  );
  await expect(screen).toContainText("?? test.sh");
  await app.review("terminal");

  // The answer to a query reaches the program that asked, and no other after a reload.
  await enter(String.raw`clear; read -rsd c -p $'\e[c' answer; echo "answered $((1+1))"`);
  await expect(screen).toContainText("answered 2");
  await page.reload();
  await expect(screen).toContainText("answered 2");
  await page.keyboard.press("Control+`");
  await expect(input).toBeFocused();
  await enter("echo kept $kept");
  await expect(screen).toContainText("kept 42");

  await enter("exit 3");
  await expect(page.getByText("The shell ended with status 3.")).toBeVisible();
  await app.review("terminal-ended");
  await page.keyboard.press("Enter");
  await expect(screen).toHaveText(/^abacus \$\s*$/);
  await enter('echo "kept [$kept]"');
  await expect(screen).toContainText("kept []");
});

test("the keyboard alone leaves, resizes and hides the terminal, and stops a flood", async ({
  app,
  page,
}) => {
  await app.open();
  const { screen, input, enter } = await openTerminal(app);
  await enter("yes flood");
  await expect(screen).toContainText("floodfloodflood");
  await page.keyboard.press("Control+c");
  await expect(screen).toContainText("abacus $");

  const rows = screen.locator("> div");
  const before = await rows.count();
  await page.keyboard.press("Control+Shift+ArrowUp");
  await expect(page.getByRole("radio", { name: "Terminal" })).toBeFocused();
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("ArrowUp");
  await expect.poll(() => rows.count()).toBeGreaterThan(before);
  await page.keyboard.press("Control+`");
  await expect(screen).toBeHidden();
  await expect(app.message).toBeFocused();

  await app.command("/terminal");
  await expect(input).toBeFocused();
  await enter("echo rows $(stty size)");
  await expect(screen).toContainText(`rows ${await rows.count()} `);
});

test("output can't use the clipboard or open a link, and a paste runs nothing", async ({
  app,
  page,
  world,
}) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const link = new URL("/linked", app.address).href;
  world.write(
    "sly.txt",
    `\x1b]52;c;?\x07\x1b]52;c;b3RoZXI=\x07\x1b]2;title\x07\x1b[21t\x1b]8;;${link}\x07the link\x1b]8;;\x07\n`,
  );
  await app.open();
  const copied = "echo pasted\x1b[201~; touch ran\n";
  await page.evaluate((text) => navigator.clipboard.writeText(text), copied);
  await page.evaluate(() => {
    window.open = (url) => {
      document.body.dataset.opened = `${document.body.dataset.opened ?? ""}${url}`;
      return null;
    };
  });
  const { screen, enter } = await openTerminal(app);
  await enter('clear; cat sly.txt; read -rt 1 -n 1 got; echo "got [$got]"');
  await expect(screen).toContainText("got []");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(copied);

  await screen.getByText("the link").hover({ force: true });
  await expect(page.getByTitle(`Ctrl+click opens ${link}`)).toBeVisible();
  await screen.getByText("the link").click({ force: true, position: { x: 4, y: 4 } });
  await screen.getByText("the link").click({ force: true, modifiers: ["Control"] });
  await expect(page.locator("body")).toHaveAttribute("data-opened", link);

  await page.keyboard.press("Control+Shift+V");
  await expect(screen).toContainText("touch ran");
  await page.keyboard.press("Control+c");
  await expect(screen).toContainText("^C");
  await enter("echo after $((1+1))");
  await expect(screen).toContainText("after 2");
  expect(existsSync(join(world.project, "ran"))).toBe(false);
});

test("the header's button shows and hides the terminal", async ({ app, page }) => {
  await app.open();
  await app.talk(["Hello", "Hi."]);
  await app.button("Terminal and jobs").click();
  await expect(page.locator("#panel textarea")).toBeFocused();
  await app.button("Terminal and jobs").click();
  await expect(app.message).toBeFocused();
});

test("a terminal says when Skep has gone, and no shell starts unasked", async ({ app, page }) => {
  app.callsMayFail = true;
  await app.open();
  await openTerminal(app);
  await app.server?.end();
  await expect(page.locator("#panel").getByRole("alert")).toContainText("Skep isn't answering");
  await app.review("terminal-failed");
  await app.serve();
  await page.goto(app.address);
  await expect(app.button("Start your shell in abacus")).toBeVisible();
  await app.review("terminal-none");
  await app.button("Start your shell in abacus").click();
  await expect(page.locator(".xterm-rows")).toContainText("abacus $");
});

test("the user reads, previews and stops the agent's jobs", async ({ app, page, world }) => {
  const job = (command: string) => ({ name: "bash", args: { command, background: true } });
  world.write(
    "serve.js",
    `require("http").createServer((_, r) => { console.log("GET <b>/</b>"); r.end("From the sandbox"); })
      .listen(0, "127.0.0.1", () => console.log("10%\\r100%\\nlistening"));`,
  );
  await app.open();
  await app.talk(["Hello", "Hello to you."]);
  await app.command("/jobs");
  const panel = page.getByRole("region", { name: "Terminal and jobs" });
  await expect(panel).toContainText("No background jobs.");

  await world.script(
    { calls: [job("sh test.sh")] },
    { calls: [job("node serve.js")] },
    { text: "It is up." },
  );
  await app.send("Start the server");
  await app.finished("It is up.");
  await expect(panel.getByRole("log")).toHaveText("100%\nlistening\n");
  const preview = panel.getByRole("button", { name: /^Preview :\d+$/ });
  const [tab] = await Promise.all([page.context().waitForEvent("page"), preview.click()]);
  await expect(tab.locator("body")).toHaveText("From the sandbox");
  await tab.close();
  await expect(panel.getByRole("log")).toContainText("GET <b>/</b>");
  await app.review("jobs");

  await panel.getByRole("button", { name: /^sh test.sh Exit status 1/ }).click();
  await expect(panel.getByRole("log")).toContainText("FAIL: sum 2 3");
  await panel.getByRole("button", { name: "Stop job" }).click();
  await expect(panel).toContainText("Stopped by the user.");
  await expect(page.getByRole("button", { name: /^Preview/ })).toHaveCount(0);
  await world.script({ calls: [bash("true")] }, { expect: "The user stopped job", text: "So I see." });
  await app.send("Look again");
  await app.finished("So I see.");
});
