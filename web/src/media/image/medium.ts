import { ImageOff, ImagePlus } from "lucide-react";
import { chosenLabelFile, isLabelFile } from "../../imports/chosenFile";
import type { Medium } from "../medium";
import { ChooseSamples } from "./ChooseSamples";
import { download } from "./download";
import { HiddenPicture, Picture } from "./Picture";
import { Stage } from "./Stage";
import { Thumbnail } from "./Thumbnail";

export const IMAGE: Medium<HTMLImageElement> = {
  load: download,
  drop: (element) => URL.revokeObjectURL(element.src),
  Stage,
  Large: Picture,
  Prefetch: HiddenPicture,
  Small: Thumbnail,
  Samples: ChooseSamples,
  // A label file on its own goes to the import.
  divert(projectId, selection) {
    const [first, ...others] = selection.files;
    if (!first || others.length > 0 || !isLabelFile(first.path)) return selection;
    chosenLabelFile.choose(projectId, first.file);
  },
  titleOf: ({ name = "" }) => name,
  sizeOf: ({ width, height }) => `${width} × ${height}`,
  layout: "tiles",
  pageSize: 24,
  icons: { add: ImagePlus, missing: ImageOff },
  hasPixels: true,
  hasCaptureTime: true,
  hasWords: false,
  hasTables: false,
  exportFormats: [
    ["csv", "CSV", "A row for each path"],
    ["xlsx", "Excel", "The same, with names kept as text"],
    ["folders", "Class folders", "A zip with the images, for torchvision"],
    ["imagefolder", "Hugging Face", "A zip with the images, for datasets"],
    ["jsonl", "JSON Lines", "With who answered, when and how"],
    ["label-studio", "Label Studio", "Tasks to import there"],
  ],
  viewKeys: [
    ["Zoom in and out", "+", "−"],
    ["Move around when zoomed", "Shift arrows"],
    ["Fit the image, or leave the search", "Esc"],
  ],
  says: {
    poolExamples: "Photos, scans or satellite tiles",
    taskExamples: {
      "single-label": "Such as the species on a photo",
      "multi-label": "Such as the diseases on a leaf",
    },
    classExamples: "cat, dog, bird",
    askForClasses: "What can an image show?",
    member: "frame",
    name: "File",
    drop: "Drop images, folders or an archive",
    formats:
      "JPEG, PNG, TIFF, HEIC, RAW, DICOM and more, loose or in a zip or tar. Images that the pool already has are not sent again, so an interrupted upload can simply be repeated.",
    sortedFolders: "For images that are sorted already: cat/01.jpg is labeled cat.",
    movedFolders: "Only if the folders were moved or renamed: cameras reuse file names.",
    newDomain: "a new camera, site or style",
    sites: "cameras or sites",
    fields: "Camera, line, batch or your own id: a CSV or xlsx with a row for each file.",
    groupingFields: "The same sequence, part or patient.",
    searchByName: "Path contains",
    searchByMeaning: "Describe an image",
    encoders: "The model's eyes.",
    moreEncoders: "To offer another transformers or timm model, add it to FEWLABELS_ENCODERS.",
    samples: "pictures",
    sample: "a picture",
    samplesStayOut: "They do not join the pool.",
    metadata: "With capture times, groups and fields",
    uploader: "a camera",
    onnx: "Runs anywhere with ONNX Runtime. Resizing and class names are inside.",
    views: {
      object: "The object",
      texture: "Object and texture",
      centre: "The middle of the picture",
      surface: "Surfaces and fine detail",
      all: "All layers together",
    },
  },
};
