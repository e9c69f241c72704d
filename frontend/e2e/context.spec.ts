import { expect } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { listen } from "./rig/listener";
import { relay } from "./rig/relay";
import { bash, gate } from "./rig/scripts";

const small = { contextWindow: 32_000, cost: { input: 3, output: 15 } };

/** Three turns, each with much output. */
async function work(app: App) {
  app.world.writeSettings({ compaction: { keepTokens: 500 } });
  await app.open();
  for (const turn of ["first", "second", "third"]) {
    await app.world.script(
      { calls: [bash(`seq -f '${turn} bead %g' 400`)] },
      { text: `The ${turn} row is counted.` },
    );
    await app.send(`Count the ${turn} row`);
    await app.finished(`The ${turn} row is counted.`);
  }
}

test("a compacted session reopens with its earlier messages readable, and the boundary marked", async ({
  app,
  page,
  world,
}) => {
  world.writeModels("right-key", small);
  await work(app);
  await world.skep("settings", "set", "compaction.strategy", "summary");
  await app.command("/compact the beads");
  await app.finished("Compacted");
  await page.reload();
  await expect(app.transcript).toHaveText(
    /first row is counted.*only a digest of what is above.*third row is counted.*Compacted/s,
  );
  await app.transcript.getByRole("button", { name: "Compacted" }).click();
  await expect(app.transcript).toContainText("Keep the abacus adding up.");
  await app.button("All that the model reads here").click();
  await expect(app.transcript.locator("pre").last()).toContainText("Count the first row");
  await app.review("compacted");

  await world.script(
    { reject: "first bead 7", calls: [{ name: "recall", args: { query: "first bead" } }] },
    { text: "Found." },
  );
  await app.send("Look back");
  await app.finished("Found.");
  await app.group("Recall first bead").getByRole("button").click();
  await expect(app.group("Recall first bead")).toContainText(/#\d+/);
});

test("the meter follows a run, and opens to the kinds, the pins and the whole text", async ({
  app,
  page,
  world,
}) => {
  const meter = page.getByRole("button", { name: /^Context/ });
  const percent = async () => Number(/(\d+)%/.exec(await meter.innerText())?.[1]);
  world.writeModels("right-key", small);
  await app.open();
  await app.command("/pin Never change the schema");
  await app.finished("PinnedNever change the schema");
  await expect.poll(percent).toBeLessThan(15);
  await world.script({ calls: [bash("seq -f 'bead %g' 1500")] }, { calls: [gate] }, { text: "Counted." });
  await app.send("Count");
  await expect(app.transcript).toContainText("waiting");
  await expect.poll(percent).toBeGreaterThan(15);
  world.write("go", "");
  await app.finished("Counted.");
  await expect(meter).toContainText(/\$0\.\d\d/);

  await meter.click();
  await expect(app.dialog).toContainText("of 32,000 tokens");
  await expect(app.dialog.getByRole("list", { name: "Tokens by kind" })).toContainText(
    /Instructions.*Tools.*Results/,
  );
  await app.review("context");
  await app.dialog.getByRole("radio", { name: "What the model sees" }).check();
  await app.dialog.getByRole("button", { name: "Result of bash" }).first().click();
  await expect(app.dialog).toContainText(/Never change the schema.*bead 1500/s);
  await app.review("context-text");
  await app.dialog.getByRole("radio", { name: "Usage" }).check();
  await app.button("Unpin").click();
  await expect(app.dialog.getByRole("region", { name: "Pinned rules" })).toContainText("None.");
  await page.keyboard.press("Escape");
  await expect(meter).toBeFocused();
  await app.finished("UnpinnedNever change the schema");
});

test("the comparison asks before it spends, and the chosen strategy compacts", async ({
  app,
  page,
  world,
}) => {
  const bodies: string[] = [];
  const { site } = await listen(relay(world, bodies));
  world.writeModels("right-key", { ...small, baseUrl: `${site}/v1` });
  await work(app);
  const requests = bodies.length;
  await app.command("/context");
  await app.dialog.getByRole("radio", { name: "Strategy" }).check();
  await app.button("Compare").click();
  await expect(app.dialog).toContainText("summary would ask local/large");
  await app.review("compare-ask");
  await app.button("Not now").click();
  await expect(app.dialog.getByRole("listitem")).toContainText([/mask Saves/, /summary Not tried/]);
  expect(bodies.length).toBe(requests);
  await app.button("Compare").click();
  await app.button("Spend them").click();
  await app.dialog.getByRole("button", { name: "summary Saves" }).click();
  await expect(app.dialog).toContainText("Keep the abacus adding up.");
  await app.review("compare");
  await expect(app.transcript).not.toContainText("Compacted");

  await app.dialog.getByRole("radio", { name: /^mask/ }).check();
  await app.dialog.getByRole("radio", { name: "Usage" }).check();
  await expect(app.dialog).toContainText("The mask strategy");
  expect(JSON.parse(world.read(".skep/settings.json"))).toEqual({ compaction: { strategy: "mask" } });
  await app.button("Compact now").click();
  await expect(app.transcript.getByRole("button", { name: "Compacted" })).toContainText("mask");
  await expect(page.getByRole("alert")).toBeHidden();
  await expect(app.transcript).not.toContainText("Sandbox");
});

test("the context says why it can't be measured", async ({ app, world }) => {
  app.callsMayFail = true;
  await app.open();
  await app.talk(["Hello", "Hi."]);
  world.writeSettings({ compaction: { strategy: "musk" } });
  await app.command("/context");
  await expect(app.dialog.getByRole("alert")).toContainText("musk");
});

test("a compaction takes the place of the line that announced it", async ({ app, world }) => {
  world.writeModels("right-key", small);
  await work(app);
  await app.command("/compact ");
  await app.finished("Compacted");
  await expect(app.transcript).not.toContainText("Compacting");
});
