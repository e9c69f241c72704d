import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { listen } from "./rig/listener";
import { bin } from "./rig/program";
import { relay } from "./rig/relay";

test("a first run offers a local server as soon as it starts", async ({ app, page, world }) => {
  rmSync(world.modelsFile);
  await world.script({ text: "Hello from here." });
  await app.open();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Add a model to begin");
  await app.review("first-run");

  const answers: Record<string, object> = {
    "/api/ps": { models: [] },
    "/api/tags": { models: [{ name: "tiny:latest" }, { name: "coder:7b" }] },
    "/api/show": { capabilities: ["completion", "tools"], parameters: "num_ctx 32000" },
  };
  const bodies: string[] = [];
  const ollama = await listen((request, response) => {
    const answer = answers[request.url ?? ""];
    if (answer) response.end(JSON.stringify(answer));
    else relay(world, bodies)(request, response);
  }, 11434);
  try {
    const offer = page.getByRole("region", { name: "Local servers" });
    await expect(offer).toContainText(/Ollama.*tiny.*32K window/s);
    await offer.getByRole("button", { name: "coder:7b" }).click();
    await app.review("local-servers");
    await app.send("Hello");
    await app.finished("Hello from here.");
    expect(JSON.parse(bodies[0] ?? "").model).toBe("coder:7b");
  } finally {
    ollama.close();
  }
});

test("a pasted key brings hundreds of models, which can be searched", async ({ app, page, world }) => {
  app.callsMayFail = true;
  rmSync(world.modelsFile);
  // No message is sent, so the provider is never called.
  await page.goto(app.address);
  await page.getByLabel("API key").fill("two words");
  await expect(app.button("Save key")).toBeDisabled();
  await page.getByLabel("Provider").selectOption("openrouter");
  await app.button("Save key").click();
  await expect(page.getByRole("alert")).toContainText("not a key");
  await page.getByLabel("API key").fill(" a-made-up-key ");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Model: openrouter/" })).toBeVisible();
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain("made-up");

  world.writeModels();
  await page.getByRole("button", { name: "Model: " }).click();
  const options = page.getByRole("listbox").getByRole("option");
  await expect(app.group("local").getByRole("option")).toHaveCount(2);
  await expect(app.group("OpenRouter").getByRole("option")).toHaveCount(1);
  await page.getByRole("button", { name: "Show all" }).click();
  await expect.poll(() => options.count()).toBeGreaterThan(100);
  await app.review("models");

  await page.keyboard.type("no such thing");
  await expect(page.getByRole("dialog")).toContainText("No enabled model matches");
  await page.getByLabel("Search models").fill("SONNET openrouter");
  await expect(options.filter({ hasNotText: "sonnet" })).toHaveCount(0);
  const second = await options.nth(1).locator("span").first().textContent();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(app.button(`Model: openrouter/${second}`)).toBeFocused();

  world.writeSettings({ enabledModels: ["local/*"] });
  await page.getByRole("button", { name: "Model: " }).click();
  await expect(options).toHaveText(["large", "small"]);
});

test("a refused key can be replaced where the error shows", async ({ app, page, world }) => {
  world.writeModels("wrong-key");
  await world.script({ text: "Let in." });
  await app.open();
  await app.send("Hello");
  await app.button("Set a key…").click();
  await expect(page.getByLabel("Provider")).toHaveValue("local");
  await page.keyboard.type("right-key");
  await app.review("key");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  await app.send("Again");
  await app.finished("Let in.");
  await expect(app.button("Set a key…")).toBeHidden();
});

/** Restarts the host from a copy of bin whose manifest gives the provider a sign-in at the test's own site. */
async function withSignIn(app: App, site: string) {
  const install = join(app.world.root, "install");
  for (const name of ["skep", "skep-init", "plugins/openai", "plugins/files", "plugins/hybrid"]) {
    cpSync(bin(name), join(install, name), { recursive: true });
  }
  const manifest = join(install, "plugins/openai/manifest.json");
  const signIns = [
    { provider: "local", form: "key", authorizeUrl: `${site}/auth`, tokenUrl: `${site}/keys` },
  ];
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, "utf8")), signIns }));
  await app.server?.end();
  await app.serve(join(install, "skep"));
}

for (const ending of ["comes back by itself", "has its address pasted"]) {
  test(`a sign-in gives a key when the browser ${ending}`, async ({ app, page, world }) => {
    app.callsMayFail = true;
    const callbacks: string[] = [];
    const { site } = await listen((request, response) => {
      const callback = new URL(request.url ?? "", site).searchParams.get("callback_url");
      if (callback) callbacks.push(`${callback}?code=granted`);
      response.end(request.url === "/keys" ? '{"key":"right-key"}' : "Allow Skep?");
    });
    await withSignIn(app, site);
    world.writeModels("wrong-key");
    await world.script({ text: "Let in." });
    await app.open();
    await app.send("Hello");
    await app.button("Sign in or set a key…").click();
    await app.button("Sign in to local").click();
    await expect.poll(() => callbacks.length).toBe(1);
    await app.button("Cancel").click();
    await app.button("Sign in to local").click();
    await expect.poll(() => callbacks.length).toBe(2);
    const [cancelled = "", current = ""] = callbacks;

    if (ending === "comes back by itself") await fetch(current);
    else {
      await page.getByLabel("Address that the browser ended on").fill(cancelled);
      await app.button("Finish").click();
      await expect(page.getByRole("dialog").getByRole("alert")).toContainText("not the end of this sign-in");
      await app.review("sign-in");
      await page.getByLabel("Address that the browser ended on").fill(current);
      await app.button("Finish").click();
    }
    await expect(page.getByRole("dialog")).toBeHidden();
    await app.send("Again");
    await app.finished("Let in.");
  });
}

test("any other server is added by a form, and a wrong one leaves the file as it was", async ({
  app,
  page,
  world,
}) => {
  app.callsMayFail = true;
  const mine = '{\n  // Mine\n  "providers": {}\n}\n';
  writeFileSync(world.modelsFile, mine);
  await app.open();
  await app.button("Add any other server…").click();
  await expect(page.getByLabel("Address")).toBeFocused();
  await page.keyboard.type("http://127.0.0.1:9/v1");
  const fill = (label: string, text: string) => app.dialog.getByLabel(label, { exact: true }).fill(text);
  await fill("A name for it", "openai");
  await fill("Model", "large");
  await fill("API key", "right-key");
  await app.button("Add").click();
  await expect(app.dialog).toContainText("There is already a provider called openai.");
  await fill("A name for it", "vllm");
  await app.button("Add").click();
  await expect(app.dialog).toContainText("Can't connect to 127.0.0.1:9");
  await app.review("add-server");
  expect(readFileSync(world.modelsFile, "utf8")).not.toContain("vllm");

  await fill("Address", `${world.modelURL}/v1/chat/completions`);
  await app.button("Add").click();
  await expect(app.dialog).toBeHidden();
  await app.talk(["Hello", "Hi."]);
  const saved = readFileSync(world.modelsFile, "utf8");
  expect(saved).toContain("// Mine");
  expect(saved).not.toContain("right-key");
});
