"""A COCO file's categories, and the dataset's classes that they become."""

from ada_gui.core.dataset import Id
from ada_gui.formats.coco.records import Category, IdIndex, tidy_id
from ada_gui.formats.files.contents import tidy_name
from ada_gui.formats.reading.draft import Draft


class Categories:
    def __init__(self, listed: list[Category | None]) -> None:
        self.listed, self.index = listed, IdIndex()
        for position, category in enumerate(listed):
            if category is not None and category.id is not None:
                self.index.setdefault(tidy_id(category.id), position)


def declare_categories(
    draft: Draft, file: str, categories: list[Category | None], used: set[int]
) -> list[int]:
    """Each category's label. Files of one dataset are joined by class name, whatever their ids."""
    earlier = dict(draft.labels)
    parents = {item.supercategory for item in categories if item and isinstance(item.supercategory, str)}
    ids: dict[int, Id] = draft.settings.setdefault("category_ids", {}).setdefault(file, {})
    labels, seen = [], set()
    for position, category in enumerate(categories):
        label = -1
        if category is None or (category_id := tidy_id(category.id)) is None:
            draft.log.add(file, "Skipped category number {}: it has no usable id or name.", position + 1)
        else:
            name = str(
                category_id if category.name is None or not tidy_name(str(category.name)) else category.name
            )
            is_parent = name in parents and category.supercategory == "none"
            if position not in used and (is_parent or name.strip("_").lower() == "background"):
                draft.log.add(
                    file, "Skipped the category {!r}: in this file it is an unused placeholder.", name
                )
            else:
                if category_id in seen:
                    template = "Two categories have the id {!r}; its boxes are not given to {!r}. Check them."
                    draft.log.add(file, template, category_id, name)
                label = earlier.pop(tidy_name(name), -1)
                label = draft.declare(name, category_id) if label < 0 else label
                ids[label] = category_id
                seen.add(category_id)
        labels.append(label)
    return labels
