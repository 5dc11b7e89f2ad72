import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.video.clips import write_stills
from tracker import InputError
from tracker.video import open_source
from tracker.video.annotations import (
    check_row_count,
    read_annotations,
    read_boxes,
    read_rows,
    table,
)

NAN = [np.nan] * 4
BOXES = [[1210.5, 20, 30.25, 40], NAN, [-1, 2, 3, 4]]
CLEAN = "1210.5,20,30.25,40\nNaN,NaN,NaN,NaN\n-1,2,3,4\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "comma and space": CLEAN.replace(",", ", "),
    "mixed": "1210.5,20\t30.25,40\nnan nan nan nan\n-1\t2\t3\t4",
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": '"1210,5",20,"30,25",40\nNaN\n-1,2,3,4',
    "thousands": CLEAN.replace("1210.5", '"1,210.5"'),
    "German thousands": GERMAN.replace("1210", "1.210"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n,,,\n"),
    "titles": "sep=;\nBall, take 2 of 3;;;\n2024\n\nx;y;w;h\n" + GERMAN,
    "German headings": "links,oben,Breite,Höhe\n" + CLEAN,
    "comments": "# x y w h\n" + CLEAN + "% the end\n",
    "scientific": "1.2105e+03,2E1,3.025e1,4e1\n#N/A,#N/A,#N/A,#N/A\n−1,2,3,4",
    "full-width digits": CLEAN.replace("30.25", "\uff13\uff10\uff0e25"),
    "spare columns": CLEAN.replace("\n", ",,\n"),
    "a spacer column": CLEAN.replace(",20,", ",20,,").replace(",2,", ",2,,"),
    "rows in one cell": "".join(f'"{line}";;\n' for line in CLEAN.split()),
    "units": "x,y,w,h\npx,px,-,-\n" + CLEAN,
    "brackets": "[1210.5, 20, 30.25, 40]\n[nan, nan, nan, nan]\n[-1, 2, 3, 4]",
    "reordered": "Height (px),Width,Top,Left\n40,30.25,20,1210.5\nNaN,1,1,1\n4,3,2,-1",
    "corners": "xmin,ymin,xmax,ymax\n1210.5,20,1240.75,60\nNaN,,,\n-1,2,2,6",
    "centres": "cx,cy,w,h\n1225.625,40,30.25,40\nNaN,,,\n0.5,4,3,4",
    "polygons": "1210.5,20,1240.75,30,1220,60,1211,50\n0\n-1,2,2,2,2,6,-1,6",
    "headings as a comment": "# cx cy w h\n1225.625 40 30.25 40\nnan nan nan nan\n0.5 4 3 4",
    "a title of four words": "Ball in take two\n" + CLEAN,
    "the picture's size too": (
        "filename,width,height,class,xmin,ymin,xmax,ymax\nf10.jpg,1280,720,ball,-1,2,2,6\n"
        "f8.jpg,1280,720,ball,1210.5,20,1240.75,60\nf9.jpg,1280,720,,,,,\n"
    ),
    "ImageJ": (
        " ,Area,X,Y,BX,BY,Width,Height,Slice\n"
        "1,9,1225,40,1210.5,20,30.25,40,1\n2,9,0.5,4,-1,2,3,4,3\n"
    ),
    "a note over two lines": 'x,y,w,h,note\n1210.5,20,30.25,40,"a,\n""b"""\nNaN,,,,\n-1,2,3,4,5"',
    "a number for each row": "id,frame,x,y,w,h\n7,0,1210.5,20,30.25,40\n8,2,-1,2,3,4",
    "MOT": "1,4,1211.5,21,30.25,40,1,1,1\n2,4,5,5,5,5,0,1,1\n3,4,0,3,3,4,1,1,0.5",
    "numbered from 1": "frame,x,y,w,h\n3,-1,2,3,4\n1,1210.5,20,30.25,40",
    "numbered without headings": "0,1210.5,20,30.25,40\n1,NaN,NaN,NaN,NaN\n2,-1,2,3,4",
    "ours, saved by a spreadsheet": (
        "\ufeffframe;time_s;target;x;y;w;h;angle_deg;confidence;state\r\n"
        "0;0;my ball;1210,5;20;30,25;40;0;1;tracking\r\n"
        "1;0,04;my ball;;;;;;0;lost\r\n"
        "2;8,00E-02;my ball;-1;2;3;4;0;0,9;occluded\r\n;;;;;;;;;\r\n"
    ),
}


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "truth.txt").write_bytes(text.encode())
        return tmp_path / "truth.txt"

    return save


@pytest.mark.filterwarnings("ignore:.*marks 1 rows")
@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_boxes(saved, form):
    np.testing.assert_array_equal(read_boxes(saved(SAVED[form])), BOXES)


@given(
    rows=st.lists(st.tuples(*[st.integers(-99_999, 999_999)] * 4), min_size=1, max_size=5),
    separator=st.sampled_from([",", ", ", "\t", " ", ";", "; "]),
    style=st.sampled_from(["g", ".2f", ".3f", ".6e"]),
    decimal_comma=st.booleans(),
)
def test_any_numbers_survive(tmp_path_factory, rows, separator, style, decimal_comma):
    boxes = np.array(rows) / 100
    mark = "," if decimal_comma and "," not in separator else "."
    lines = (separator.join(format(v, style).replace(".", mark) for v in box) for box in boxes)
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text("\n".join(lines))
    np.testing.assert_allclose(read_boxes(path), boxes)


def test_our_csv_places_rows_by_frame_and_target(saved):
    path = saved('frame,time_s,target,x,y,w,h\n1,,\'=a,1,2,3,4\n1,,"b; c",5,6,7,8\n')
    np.testing.assert_array_equal(read_boxes(path, "=a"), [NAN, [1, 2, 3, 4]])
    np.testing.assert_array_equal(read_boxes(path, "b; c"), [NAN, [5, 6, 7, 8]])
    assert read_annotations(path).numbered
    with pytest.raises(InputError, match="holds the targets '=a', 'b; c'"):
        read_boxes(path)
    assert not read_annotations(saved(CLEAN)).numbered


def test_ragged_rows(saved):
    assert read_rows(saved("Results\n1\n\n1,2,3,4,5,6\n0,1")) == [[1], [1, 2, 3, 4, 5, 6], [0, 1]]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "no boxes"),
        ("x,y,w,h\n", "no boxes"),
        ("1,2,3,4\n1,2,3\n", "Line 2 .* 3 values"),
        ("1,2,3\n1,2,3,4\n", "Line 1 .* 3 values"),
        ("1,2o,3,4\n1,2,3,4\n", "Line 1 .* '2o'"),
        ("x,y,w,h\n1,5,2,5,3,4\n", "Line 2 .* 6 values"),
        ("1,1,10,10,50,5,60,70,80,90\n", "10 values"),
        ("#DIV/0!,2,3,4\n1,2,3,4\n", "Line 1 .* '#DIV/0!'"),
        ("1;2;3;4\n#WERT!;2;3;4\n", "Line 2 .* '#WERT!'"),
        ("1,2,3,4\n#####,2,3,4\n", "Line 2 .* '#####'"),
        ('x,y,w,h,note\n1,2,3,4,"open\n1,2,3,4,\n', "Line 2 .* never closed"),
        ("row,col,rows,cols\n1,2,3,4\n", "Line 1 .* headings row, col"),
        (" ,Area,Mean,Min,Max,XM,YM,Slice\n1,400,9,1,20,5,6,1\n", "headings Area, Mean"),
        ("x,y,w,h,x,y,w,h\n1,2,3,4,5,6,7,8\n", "heading x twice"),
        ("cx,cy,w,h\n0.5,0.5,0.1,0.2\n", "shares of the picture"),
        ("0,10,20,30,40,0.9\n1,10,20,30,40,0.8\n", "6 values"),
        ("<annotations><track>", "damaged XML"),
        ('<annotations><track><box frame="0"/></track></annotations>', "incomplete"),
        ("1,234\t20\t30\t40\n", "1,234, whose comma"),
        ("10,20,30,40,0.9\n15,20,30,40,0.8\n", "five columns"),
        ("frame,x,y,w,h\n0,1,2,3,4\n0,1,2,3,4\n", "more than one row for frame 0"),
        ("frame,x,y,w,h\n1e12,1,2,3,4\n", "frame number 1e\\+12"),
        ("1\0,\x002\0", "UTF-8"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, text, complaint):
    with pytest.raises(InputError, match=complaint):
        read_boxes(saved(text))


def test_size_and_count_are_checked(saved, monkeypatch):
    with pytest.raises(InputError, match=r"59 rows, but .* 60 frames"):
        check_row_count(saved(CLEAN), 59, 60)
    monkeypatch.setattr(table, "MAX_ANNOTATION_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read_boxes(saved(CLEAN))


TWO_TARGETS = {
    "MOT results": "1,1,11,21,5,6,.9,-1,-1,-1\n2,1,12,21,5,6,0,-1,-1,-1\n2,2,31,41,7,8,1,-1,-1,-1",
    "MOT by target": "2;2;31;41;7;8;1;1;1\n1;1;11;21;5;6;1;1;0,5\n2;1;12;21;5;6;1;1;1",
    "MOT headed": "frame,id,bb_left,bb_top,bb_width,bb_height\n1,1,11,21,5,6\n2,1,12,21,5,6\n"
    "2,2,31,41,7,8",
    "ids as decimals": "frame,id,x,y,w,h\n0,1.0,10,20,5,6\n1,1,11,20,5,6\n1,2.00,30,40,7,8",
    "ids": "frame,id,x,y,w,h\n0,1,10,20,5,6\n1,1,11,20,5,6\n1,2,30,40,7,8",
}


@pytest.mark.parametrize("form", TWO_TARGETS)
def test_each_target_starts_on_its_own_frame(saved, form):
    found = read_annotations(saved(TWO_TARGETS[form]))
    starts = {name: found.start(name) for name in found.names}
    assert starts == {"1": (0, (10, 20, 5, 6)), "2": (1, (30, 40, 7, 8))}
    np.testing.assert_array_equal(found.boxes("2"), [NAN, [30, 40, 7, 8]])
    assert (found.numbered, found.remarks) == (True, [])


def test_cvat_boxes_move_between_key_frames_until_they_are_outside(saved):
    def box(frame, left, outside=0):
        corners = f'xtl="{left}" ytl="2" xbr="{left + 3}" ybr="6"'
        return f'<box frame="{frame}" {corners} outside="{outside}"/>'

    found = read_annotations(
        saved(
            "<annotations><meta><job><stop_frame>5</stop_frame></job></meta>"
            f'<track id="0" label="fly">{box(1, 10)}{box(3, 20)}{box(4, 20, 1)}</track>'
            f'<track id="1" label="fly">{box(4, 7)}</track>'
            '<track id="2" label="nose"><points frame="0" points="1,2"/></track></annotations>'
        )
    )
    np.testing.assert_array_equal(found.boxes("fly 0")[:, 0], [np.nan, 10, 15, 20])
    np.testing.assert_array_equal(found.boxes("fly 1")[3:], [NAN, [7, 2, 3, 4], [7, 2, 3, 4]])
    assert "points shapes" in found.remarks[0]


@pytest.mark.parametrize(
    ("heading", "last", "start", "doubt"),
    [("frame", 6, 1, False), ("frame", 4, 2, True), ("frame (from 1)", 4, 1, False)],
)
def test_a_late_first_frame_is_placed_rightly_or_in_doubt(saved, heading, last, start, doubt):
    path = saved(f"{heading},x,y,w,h\n2,1,2,3,4\n{last},1,2,3,4")
    found = read_annotations(path, open_source(write_stills(path.parent / "clip", 6)))
    assert (found.start("")[0], bool(found.remarks)) == (start, doubt)
