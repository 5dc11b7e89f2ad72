"""Pieces of CVAT's XML, in the form that CVAT exports them."""

from xml.sax.saxutils import quoteattr


def element(tag, inside="", **attributes):
    listed = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
    return f"<{tag}{listed}>{inside}</{tag}>"


def corners(left, top=2, side=4):
    return {"xtl": left, "ytl": top, "xbr": left + side, "ybr": top + side}


def box(frame, *place, keyframe=1, outside=0, occluded=0):
    flags = {"keyframe": keyframe, "outside": outside, "occluded": occluded}
    return element("box", frame=frame, **flags, **corners(*place))


def track(label, *boxes, **attributes):
    return element("track", "".join(boxes), label=label, **attributes)


def shape(label, frame, left, last, step=1, **attributes):
    closing = box(frame + step, left, outside=1) * (frame + step < last)
    return track(label, box(frame, left), closing, **attributes)


def image(number, name, left):
    return element("image", element("box", label="ball", **corners(left)), id=number, name=name)


def write_xml(path, *parts, first=0, last=0, step=1):
    task = element("start_frame", first) + element("stop_frame", last)
    task += element("frame_filter", f"step={step}" if step > 1 else "")
    meta = element("meta", element("task", task))
    path.write_text(element("annotations", meta + "".join(parts)), "utf-8")
    return path
