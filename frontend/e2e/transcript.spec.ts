import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { listen } from "./rig/listener";
import { gate, paragraphs } from "./rig/scripts";

test("a model's Markdown runs no script, loads nothing and can't navigate", async ({ app, page, world }) => {
  const { site, requests } = await listen();
  const lines = [
    "<script>document.title = 'ran'</script>",
    `<img src="${site}/html" onerror="document.title = 'ran'">`,
    `<meta http-equiv="refresh" content="0;url=${site}/refresh"><iframe src="${site}/frame"></iframe>`,
    `![chart](${site}/image) [script](javascript:document.title='ran') [near](/icon.svg) [local](file:///canary) [up](../canary)`,
    `[docs](${site}/docs)`,
    "## Results\n\n| Case | Time |\n|---|---|\n| `small` | 2 ms |\n| `large` | 40 ms |\n\n- [x] measured\n- [ ] tuned",
    "1. One\n   - inner\n2. Two\n\n> A quotation.\n\nThe end.",
  ];
  await world.script({ text: lines.join("\n\n") });
  await app.open();
  await app.send("Show me");
  await app.finished("The end.");

  await expect(app.transcript.locator("script, img, iframe, meta")).toHaveCount(0);
  await expect(app.transcript.getByRole("link")).toHaveText(["Image: chart", "docs"]);
  await app.review("markdown");
  expect([await page.title(), requests]).toEqual(["Skep", []]);

  await page.getByRole("link", { name: "docs" }).click();
  await expect.poll(() => requests).toContain("/docs");
  expect(page.url()).toBe(`${new URL(app.address).origin}/`);
});

test("Markdown too deep to parse shows as plain text", async ({ app, world }) => {
  await world.script({ text: `${">".repeat(20_000)} The end.` });
  await app.open();
  await app.send("Nest");
  await app.finished(">>> The end.");
});

test("the transcript follows a stream until the user scrolls up", async ({ app, page, world }) => {
  await world.script({ text: paragraphs(60), calls: [gate] }, { text: `${paragraphs(60)}\n\nThe end.` });
  await app.open();
  await app.send("Go on at length");
  await expect(page.getByText("waiting", { exact: true })).toBeInViewport();

  await app.transcript.hover();
  await page.mouse.wheel(0, -10_000);
  await expect(page.getByText("Paragraph 1.")).toBeInViewport();
  world.write("go", "");
  await app.finished("The end.");
  await expect(page.getByText("Paragraph 1.").first()).toBeInViewport();
  await app.button("Jump to the latest").click();
  await expect(page.getByText("The end.")).toBeInViewport();
});

test("a long session opens at its end, and earlier pages leave the view in place", async ({
  app,
  page,
  world,
}) => {
  const steps = Array.from({ length: 100 }, (_, i) => ({
    text: `Step ${i}.`,
    calls: [{ name: "ls", args: { limit: i + 1 } }],
  }));
  await world.script(...steps, { text: "The end." });
  await app.open();
  await app.chooseMode("Read-only");
  await app.send("Take many steps");
  await app.finished("The end.");

  await page.reload();
  await expect(page.getByText("The end.")).toBeInViewport();
  await expect(app.transcript).not.toContainText("Take many steps");
  await expect(app.button("Mode: Read-only")).toBeVisible();
  await app.button("Show earlier messages").scrollIntoViewIfNeeded();
  await expect(app.button("Jump to the latest")).toBeVisible();
  const landmark = page.getByText("Step 30.");
  const before = await landmark.boundingBox();
  await app.button("Show earlier messages").click();
  await expect(app.transcript).toContainText("Take many steps");
  expect(await landmark.boundingBox()).toEqual(before);
  await expect(app.transcript.getByRole("group")).toHaveCount(steps.length);
});
