import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";
import { bin, Program } from "./program";
import { screenshotPath } from "./screenshots";
import { test as base, type World } from "./world";

/** A page on a real `skep serve`. */
export class App {
  readonly message: Locator;
  readonly transcript: Locator;
  readonly sidebar: Locator;
  readonly dialog: Locator;
  readonly tree: Locator;
  server?: Program;
  address = "";
  /** Set by a test that makes calls fail, since Chromium logs each as an error. */
  callsMayFail = false;

  constructor(
    readonly page: Page,
    readonly world: World,
  ) {
    this.message = page.getByRole("textbox", { name: "Message" });
    this.transcript = page.getByRole("region", { name: "Transcript" });
    this.sidebar = page.getByRole("navigation");
    this.dialog = page.getByRole("dialog");
    this.tree = page.getByRole("complementary", { name: "Session Tree" });
  }

  /** Starts the server, on its earlier port if it had one. */
  async serve(program = bin("skep")) {
    const port = this.address ? new URL(this.address).port : "0";
    this.server = new Program(program, ["serve", "--port", port], {
      env: this.world.env,
      cwd: this.world.root,
    });
    this.address = await this.server.firstLine();
  }

  /** Opens the page and chooses the project. */
  async open() {
    await this.page.goto(this.address);
    await this.button("Choose a folder").click();
    await this.page.getByLabel("Folder path").fill(this.world.project);
    await this.button("Open folder").click();
    await expect(this.button("Project: abacus")).toBeVisible();
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  group(name: string): Locator {
    return this.page.getByRole("group", { name, exact: true });
  }

  async chooseMode(name: string) {
    await this.page.getByRole("button", { name: "Mode: " }).click();
    await this.page.getByRole("menuitemradio", { name }).click();
  }

  /** Pastes or drops a file on the message field. */
  async give(how: "paste" | "drop", file: { name: string; type: string; data: Buffer }) {
    await this.message.evaluate(
      (field, { how, name, type, bytes }) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], name, { type }));
        const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
        field.dispatchEvent(how === "paste" ? new ClipboardEvent(how, init) : new DragEvent(how, init));
      },
      { how, name: file.name, type: file.type, bytes: [...file.data] },
    );
  }

  /** Acts as if the user had come back from another window. */
  async refocus() {
    await this.page.evaluate(() => dispatchEvent(new Event("focus")));
  }

  session(title: string): Locator {
    return this.sidebar.getByRole("listitem").filter({ hasText: title });
  }

  async send(text: string) {
    await this.message.fill(text);
    await this.button("Send").click();
    await expect(this.transcript).toContainText(text);
  }

  /** Sends each message, and waits for the model to answer it with the text after it. */
  async talk(...turns: [message: string, answer: string][]) {
    for (const [message, text] of turns) {
      await this.world.script({ expect: message, text });
      await this.send(message);
      await this.finished(text);
    }
  }

  /** Types a command, and presses Enter. */
  async command(text: string) {
    await this.message.fill(text);
    await this.message.press("Enter");
  }

  /** Uses one of the buttons under a message of the user's. */
  async onMessage(text: string, name: string) {
    const message = this.transcript.getByText(text, { exact: true });
    await message.hover();
    await message.locator("..").getByRole("button", { name }).click();
  }

  /** Waits for a run to end with this text in its transcript. */
  async finished(text: string) {
    await expect(this.transcript).toContainText(text);
    await expect(this.button("Send")).toBeVisible();
  }

  /** Checks the view with axe and saves its picture: light and dark, large and small. */
  async review(name: string) {
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      for (const size of [
        { width: 900, height: 600 },
        { width: 1440, height: 900 },
      ]) {
        await this.page.setViewportSize(size);
        await this.page.screenshot({ path: screenshotPath(`${name}-${colorScheme}-${size.width}`) });
      }
      const { violations } = await new AxeBuilder({ page: this.page }).setLegacyMode().analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(
        serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`)),
      ).toEqual([]);
    }
  }
}

export const test = base.extend<{ app: App }>({
  app: async ({ page, world }, provide) => {
    const app = new App(page, world);
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (line) => {
      const failedCall = line.location().url.includes("/skep.api.v1.");
      if (line.type() === "error" && !(failedCall && app.callsMayFail)) errors.push(line.text());
    });
    await app.serve();
    await provide(app);
    const seen = [...errors];
    await app.server?.end();
    expect(seen).toEqual([]);
  },
});
