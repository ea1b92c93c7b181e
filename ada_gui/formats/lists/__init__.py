"""Formats that list pictures with their shapes. Each module describes one for the shared `reader`."""

from ada_gui.formats.lists import create_ml, hugging_face, keras_yolo, label_studio, ndjson, via

LIST_FORMATS = {
    module.FORMAT.name: module.FORMAT
    for module in (label_studio, via, create_ml, ndjson, hugging_face, keras_yolo)
}
