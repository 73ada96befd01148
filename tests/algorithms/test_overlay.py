import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.overlay import FOUND_COLOR, LOST_COLOR, WINDOW_COLOR, annotate, annotated_size


def test_marks_land_where_they_belong_on_an_enlarged_copy():
    frame = np.zeros((120, 160), np.uint8)
    marks = {"box": Box(40, 50, 30, 20), "score": 0.9, "search_window": Box(20, 30, 80, 60)}
    picture = annotate(frame, **marks, template=np.full((10, 10), 99, np.uint8))
    assert picture.shape == (360, 480, 3)
    assert tuple(picture[150, 130]) == FOUND_COLOR
    assert tuple(picture[90, 100]) == WINDOW_COLOR
    assert (picture[30:80, 420:470] == 99).all()
    assert picture[:18, :90].any()
    assert tuple(annotate(frame, **marks, found=False)[150, 130]) == LOST_COLOR


@given(*[st.sampled_from([4, 5, 31, 481, 700])] * 4, st.floats(-2000, 2000))
def test_any_shape_can_be_annotated_and_the_frame_is_left_alone(width, height, columns, rows, x):
    frame, template = np.full((height, width, 3), 90, np.uint8), np.zeros((rows, columns), np.uint8)
    picture = annotate(frame, box=Box(x, -x, 9, 0.5), score=0, caption="frame 1", template=template)
    assert picture.shape[1::-1] == annotated_size(width, height)
    assert (frame == 90).all()
