import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { piFile } from "./rig/pi";

test("the tree is travelled, labelled and named by keyboard, and offers a summary", async ({
  app,
  page,
  world,
}) => {
  const rows = app.tree.getByRole("option");
  const chosen = app.tree.getByRole("option", { selected: true });
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await app.open();
  await app.talk(["Pick a colour", "Red."], ["Now a shape", "Round."]);
  await press("Control+Shift+E");
  await expect(chosen).toHaveText("Round.Here");
  await press("n");
  await page.keyboard.type("shapes\n");
  await expect(chosen).toContainText("shapes");
  await press("ArrowUp", "ArrowUp", "l");
  await page.keyboard.type("settled\n");
  await expect(chosen).toHaveText("Red.settled");

  await press("Enter");
  await app.dialog.getByLabel("Focus").fill("the shape");
  await app.review("leave");
  await press("Enter");
  await expect(app.transcript).not.toContainText("Round.");
  await app.transcript.getByRole("button", { name: "Summary of the branch" }).click();
  await expect(app.transcript).toContainText("Keep the abacus adding up.");
  await app.talk(["Now a size", "Large."]);
  await expect(rows).toHaveText([/colour/, /Red/, /shape/, /Round/, /Summary/, /size/, "Large.Here"]);
  await app.review("tree");

  await app.tree.getByRole("radio", { name: "Labelled" }).check();
  await expect(rows).toHaveText([/settled/]);
  await app.tree.getByRole("radio", { name: "Yours" }).check();
  await expect(rows).toHaveCount(3);
  await app.tree.getByLabel("Filter the tree").fill("nowhere");
  await expect(app.tree).toContainText("No node matches.");
  await press("Escape");
  await app.tree.getByRole("radio", { name: "Branches" }).check();
  await expect(rows).toHaveText(["Pick a colourshapes", "Now a sizeHere"]);
  await app.tree.getByRole("listbox").focus();
  await press("Home", "Space");
  await expect(app.transcript).toContainText("Round.");
  await app.review("excerpt");
  expect(await world.skep("session", "show")).not.toContain("Round.");
  await press("Enter");
  await expect(app.button("Go without one")).toBeFocused();
  await press("Enter");
  await expect(rows.first()).toContainText("Here");
  await expect(app.button("Back to the latest")).toBeHidden();
  await expect(app.transcript).toHaveText("Pick a colourRed.Now a shape1 of 2Round.");
  await app.tree.getByRole("listbox").press("Escape");
  await expect(app.tree).toBeHidden();
  await expect(app.message).toBeFocused();
});

test("older messages hold their place, and a switch from 400 messages to 60 shows the right rows", async ({
  app,
  page,
  world,
}) => {
  await world.skep(
    "session",
    "import",
    piFile(world, { name: "Short", count: 60 }, { name: "Long", count: 390, from: "Short 10" }),
  );
  const messages = (name: string) => app.transcript.getByText(new RegExp(`^${name} \\d+$`));
  const message = (text: string) => app.transcript.getByText(text, { exact: true });
  await page.goto(app.address);
  await app.session("Short 1").click();
  await expect(message("Long 390")).toBeInViewport();
  const earlier = app.button("Show earlier messages");
  while (await earlier.isVisible()) {
    await earlier.scrollIntoViewIfNeeded();
    await expect(app.button("Jump to the latest")).toBeVisible();
    const landmark = message(await messages("Long").nth(2).innerText());
    const top = messages("(Long|Short)").first();
    const [before, first] = [await landmark.boundingBox(), await top.innerText()];
    await earlier.click();
    await expect(top).not.toHaveText(first);
    expect(await landmark.boundingBox()).toEqual(before);
  }
  await expect(messages("Short")).toHaveCount(10);

  const go = async (text: string) => {
    await app.tree.getByLabel("Filter the tree").fill(text);
    await app.tree.getByRole("option").filter({ hasText: text }).dblclick();
    await app.button("Go without one").click();
    await expect(app.button("Back to the latest")).toBeHidden();
  };
  await app.button("Session Tree").click();
  await go("Short 60");
  await expect(message("Short 60")).toBeInViewport();
  await expect(messages("(Long|Short)")).toHaveText(Array.from({ length: 60 }, (_, i) => `Short ${i + 1}`));
  await go("Long 390");
  await expect(message("Long 390")).toBeInViewport();
  await expect(message("Short 60")).toBeHidden();
});

test("a tree of 100,000 nodes draws only what is in view, and reaches both ends", async ({
  app,
  page,
  world,
}) => {
  const sides = Array.from({ length: 200 }, (_, i) => ({
    name: `Side${i}`,
    count: 4,
    from: `Main ${200 * (i + 1)}`,
  }));
  await world.skep(
    "session",
    "import",
    piFile(world, { name: "Main", count: 50_000 }, ...sides, { name: "Last", count: 4, from: "Main 49996" }),
  );
  const chosen = app.tree.getByRole("option", { selected: true });
  await page.goto(app.address);
  await app.session("Main 1").click();
  await app.button("Session Tree").click();
  await expect(chosen).toHaveText("Last 4Here");
  await expect(app.tree).toContainText(/10\d,\d{3} nodes, 202 branches/);
  await expect(app.tree.getByRole("listbox")).toHaveAttribute("aria-busy", "false");
  await expect(chosen).toBeInViewport();
  expect(await app.tree.getByRole("option").count()).toBeLessThan(60);
  await app.review("tree-large");

  await page.keyboard.press("Home");
  await expect(chosen).toHaveText("Main 1");
  await expect(chosen).toBeInViewport();
  await page.keyboard.press("ArrowRight");
  await expect(chosen).toHaveText("Side0 1");
  await page.keyboard.press("/");
  await page.keyboard.type("main 25000\n ");
  await expect(app.transcript.locator("[aria-current]")).toHaveText(/^Main \d+$/);
  await expect(app.transcript.locator("[aria-current]")).toBeInViewport();
});
