// Starts `polydat lsp` for .polydat files.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("polydat").get("path"), args: ["lsp"] };
  client = new LanguageClient("polydat", "Polydat", server, { documentSelector: [{ language: "polydat" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
