import { FileText, FileX } from "lucide-react";
import { plural } from "../../lib/format";
import type { Medium } from "../medium";
import { divertTables } from "./intake/chosenTables";
import { Intake } from "./intake/Intake";
import { excerpt } from "./marks";
import { PrefetchedText, WholeText } from "./WholeText";
import { Snippet } from "./Snippet";
import { Stage } from "./Stage";
import { TypeSample } from "./TypeSample";
import { fetchText } from "./useText";
import "./text.css";

const TITLE_LETTERS = 200;

export const TEXT: Medium<string> = {
  load: async ({ id, text }) => text ?? fetchText(id),
  Stage,
  Large: WholeText,
  Prefetch: PrefetchedText,
  Small: Snippet,
  Samples: TypeSample,
  Intake,
  divert: divertTables,
  titleOf: ({ name = "", text }) => (text ? excerpt(text, TITLE_LETTERS).text : name),
  sizeOf: ({ text }) => plural([...(text ?? "")].length, "character"),
  layout: "rows",
  // Short ones then fit a laptop's screen.
  pageSize: 12,
  icons: { add: FileText, missing: FileX },
  hasPixels: false,
  hasCaptureTime: false,
  hasWords: true,
  hasTables: true,
  exportFormats: [
    ["table", "Your table", "As you gave it, with the labels added"],
    ["csv", "CSV", "The texts, their labels and their fields"],
    ["xlsx", "Excel", "The same, as a workbook"],
    ["parquet", "Parquet", "The same, for pandas or R"],
    ["dataset", "Hugging Face", "A zip of the labeled texts, for datasets"],
    ["folders", "Class folders", "A zip with a .txt file for each text"],
    ["jsonl", "JSON Lines", "With who answered, when and how"],
    ["label-studio", "Label Studio", "Tasks to import there"],
  ],
  viewKeys: [
    ["Scroll a long text", "↑", "↓", "PgUp", "PgDn"],
    ["Larger and smaller letters", "+", "−"],
    ["Leave the search", "Esc"],
  ],
  says: {
    poolExamples: "Tickets, abstracts or survey answers",
    taskExamples: {
      "single-label": "Such as what a ticket asks for",
      "multi-label": "Such as the topics of an abstract",
    },
    classExamples: "refund, delivery, complaint",
    askForClasses: "What can a text be about?",
    member: "text",
    name: "Name",
    drop: "Drop a table, text files, a folder or an archive",
    formats:
      "A table in CSV, TSV, Excel, JSON Lines or Parquet has a text in each row. A .txt file is one text. What the pool has already is not added twice.",
    sortedFolders: "For files that are sorted already: refund/01.txt is labeled refund.",
    movedFolders: "Only if the folders were moved or renamed: files in two folders may share a name.",
    newDomain: "a new source, language or style",
    sites: "sources or channels",
    fields:
      "A table's other columns become fields. To add more, import a CSV or xlsx with a row for each text.",
    groupingFields: "The same thread, author or customer.",
    searchByName: "Name contains",
    searchByMeaning: "Search by meaning",
    encoders: "How the model reads.",
    moreEncoders: "To offer another transformers model, add it to FEWLABELS_LANGUAGE_MODELS.",
    samples: "texts",
    sample: "an example",
    samplesStayOut: "It does not join the pool.",
    metadata: "With groups",
    uploader: "a help desk",
    onnx: "Runs anywhere with ONNX Runtime. The tokenizer and the class names are inside.",
    views: { object: "The whole text", texture: "The text and its wording" },
  },
};
