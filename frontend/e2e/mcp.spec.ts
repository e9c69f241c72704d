import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { guardedServer, stdioServer } from "./rig/mcp";
import type { World } from "./rig/world";

const row = (page: Page, name: string) => page.getByRole("listitem", { name, exact: true });
const head = (page: Page, name: string) => row(page, name).getByRole("button").first();
const userFile = (world: World) => join(world.env.SKEP_HOME, "mcp.json");
const fileOf = (mcpServers: object) => JSON.stringify({ mcpServers }, null, 2);
const define = (server: string) => ({ name: `mcp__${server}__define`, args: { word: "skep" } });

async function add(app: App, name: string, target: string) {
  await app.button("Add a server").click();
  await app.page.getByLabel("Name", { exact: true }).fill(name);
  await app.page.getByLabel("Command, URL or JSON").fill(target);
}

test("a server is added, and its tool and its prompt are used in a run", async ({ app, page, world }) => {
  const { args } = stdioServer(world);
  await app.open();
  await app.command("/mcp");
  await expect(app.dialog).toContainText("None yet.");
  await app.review("mcp-empty");
  await add(app, "words", `node '${args[0]}`);
  await page.getByLabel("Variables").fill("MEANING=a wicker basket");
  await app.button("Add").click();
  await expect(page.getByRole("alert")).toContainText("no end");
  await page.getByLabel("Command, URL or JSON").fill(`node '${args[0]}'`);
  await app.review("mcp-add");
  await app.button("Add").click();
  await expect(row(page, "words").getByRole("list", { name: "Tools" })).toContainText(
    "define Gives the meaning",
  );
  await expect(head(page, "words")).toContainText(/Yours.*1 tool(running|ready)/);
  await app.review("mcp-server");
  await page.keyboard.press("Escape");

  await world.script({ calls: [define("words")] }, { expect: "skep: a wicker basket", text: "A basket." });
  await app.send("What is a skep?");
  await app.finished("A basket.");
  const call = app.group("define skep");
  await expect(call.getByTitle("Run by the MCP server words")).toBeVisible();
  await call.getByRole("button").click();
  await expect(call).toContainText("skep: a wicker basket");
  await app.review("mcp-call");

  await world.script({ expect: "What rhymes with skep?", text: "Step." });
  await app.message.fill("/rhyme");
  await page.getByRole("option", { name: "Asks for a rhyme" }).click();
  await app.message.pressSequentially("skep");
  await app.message.press("Enter");
  await app.finished("Step.");

  await app.button("Permissions").click();
  await page.getByRole("listbox", { name: "Processes" }).getByRole("option", { name: "words" }).click();
  await expect(page.getByRole("list", { name: "Its processes" })).toContainText(/idle|running/);
  const form = page.getByRole("form", { name: "Grant words" });
  await form.getByLabel("What to allow").fill(world.canary());
  await form.getByRole("button", { name: "Allow" }).click();
  await expect(page.getByRole("option", { name: "notes.txt, granted" })).toHaveAccessibleDescription(
    /^mcp:words reads \S+, granted\.$/,
  );
  await app.review("mcp-map");
});

test("servers are switched, imported, approved and removed", async ({ app, page, world }) => {
  const entry = stdioServer(world);
  writeFileSync(userFile(world), fileOf({ words: entry, spare: entry, unset: { url: "ftp://nowhere" } }));
  world.write(".mcp.json", fileOf({ words: { ...entry, env: { MEANING: "the project's" } } }));
  mkdirSync(join(world.home, ".cursor"));
  writeFileSync(join(world.home, ".cursor/mcp.json"), fileOf({ thesaurus: entry }));
  await app.open();
  await app.command("/mcp");
  await expect(row(page, "words")).toContainText([
    /Yours.*not started yet/,
    /\.mcp\.json.*waits for approval/,
  ]);
  await expect(row(page, "unset")).toContainText("has a mistake");
  await app.review("mcp-waiting");
  await app.dialog.getByRole("button", { name: "Approve" }).click();
  await expect(row(page, "words, overridden")).toContainText("Yours");
  await expect(row(page, "words")).toContainText(/\.mcp\.json.*not started yet/);

  await page.getByLabel("Use spare in this project").click();
  await expect(head(page, "spare")).toContainText(/off$/);
  await page.getByLabel("Use MCP in this project").click();
  await expect(head(page, "words")).toContainText(/off$/);
  await page.getByLabel("Use MCP in this project").click();
  await expect(head(page, "words")).not.toContainText(/off$/);
  await expect(head(page, "spare")).toContainText(/off$/);

  await app.button("Import thesaurus").scrollIntoViewIfNeeded();
  await app.review("mcp-list");
  await app.button("Import thesaurus").click();
  await expect(row(page, "thesaurus")).toContainText("Yours");
  await expect(app.button("Import thesaurus")).toBeHidden();
  await head(page, "spare").click();
  await app.button("Remove").click();
  await app.button("Remove it").click();
  await expect(row(page, "spare")).toBeHidden();
  const kept = JSON.parse(readFileSync(userFile(world), "utf8")).mcpServers;
  expect(Object.keys(kept).sort()).toEqual(["thesaurus", "unset", "words"]);
});

test("a file is checked as it is edited, and no edit is lost", async ({ app, page, world }) => {
  app.callsMayFail = true;
  const entry = stdioServer(world);
  const text = page.getByLabel("The file's text");
  const edit = app.button(`Edit ${userFile(world)}`);
  await app.open();
  await app.command("/mcp");
  await edit.click();
  await text.fill('{\n  "mcpServers": {\n    "words": {}\n  }\n}');
  await expect(page.getByRole("status").filter({ hasText: "either" })).toContainText("line 3");
  await expect(app.button("Save")).toBeDisabled();
  await app.review("mcp-edit");
  await page.keyboard.press("Escape");
  await expect(edit).toBeFocused();
  await edit.click();
  await expect(text).toHaveValue(/"words": \{\}/);

  const theirs = `// Mine.\n${fileOf({ spare: entry })}`.replaceAll("\n", "\r\n");
  writeFileSync(userFile(world), theirs);
  await text.fill(fileOf({ words: entry }));
  await text.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "Edit MCP servers" })).toContainText("changed");
  expect(readFileSync(userFile(world), "utf8")).toBe(theirs);
  await app.button("Drop my changes").click();
  await expect(text).toHaveValue(/spare/);
  await text.fill((await text.inputValue()).replace("spare", "words"));
  await app.button("Save").click();
  await expect(row(page, "words")).toBeVisible();
  expect(readFileSync(userFile(world), "utf8")).toBe(theirs.replace("spare", "words"));
});

test("a server that its sandbox refuses says why, and starts once that is granted", async ({
  app,
  page,
  world,
}) => {
  app.callsMayFail = true;
  const canary = world.canary();
  const entry = stdioServer(world, "reader", canary);
  await app.open();
  await app.command("/mcp");
  await add(app, "", fileOf({ reader: entry }));
  await app.button("Add").click();
  await expect(head(page, "reader")).toContainText("needs a grant");
  await app.review("mcp-refused");
  await app.button(`Allow read ${canary}`).click();
  await expect(head(page, "reader")).toContainText("1 tool");
  await app.button(`Revoke read ${canary}`).click();
  await expect(head(page, "reader")).toContainText("needs a grant");
});

test("a server with a URL is signed in to, used, and signed out of", async ({ app, page, world }) => {
  const url = await guardedServer();
  await app.open();
  await app.command("/mcp");
  await add(app, "remote", url);
  await app.button("Add").click();
  await expect(head(page, "remote")).toContainText("needs a sign-in");
  await page.keyboard.press("Escape");
  await app.command("/mcp-auth");
  await expect(app.button("Sign in to remote")).toBeVisible();
  await app.review("mcp-auth");
  await app.button("Sign in to remote").click();
  await expect(app.button("Sign out of remote")).toBeVisible();
  await app.button("Close").click();

  await world.script({ calls: [define("remote")] }, { expect: "a straw hive", text: "A hive." });
  await app.send("What is a skep?");
  await app.finished("A hive.");
  await app.command("/mcp-auth");
  await app.button("Sign out of remote").click();
  await expect(app.button("Sign in to remote")).toBeVisible();
});

test("a run asks for a server's grant, which is the server's alone", async ({ app, page, world }) => {
  const canary = world.canary();
  writeFileSync(userFile(world), fileOf({ words: stdioServer(world, "words", canary) }));
  await world.script({ calls: [define("words")] }, { expect: "a straw hive", text: "Done." });
  await app.open();
  await app.send("What is a skep?");
  const question = app.group("Allow this?");
  await expect(question).toContainText(`read ${canary}`);
  await expect(question).not.toContainText("skep allow");
  await app.review("mcp-question");
  await question.getByRole("button", { name: "This project" }).click();
  await app.finished("Done.");
  await app.button("Permissions").click();
  await expect(page.getByRole("region", { name: "Grants" })).toContainText("Nothing has been granted.");
  await page.getByRole("option", { name: /^mcp:words,/ }).click();
  await app.button("Its entry and its grants…").click();
  await head(page, "words").click();
  await expect(app.button(`Revoke read ${canary}`)).toBeVisible();
});
