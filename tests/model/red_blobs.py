import cv2
import numpy as np


class RedBlobs:
    """An engine whose networks find red blobs, so that any error is the tiling's."""

    def run(self, graph, tiles):
        return [self.heat(tile) if "first-look" in graph.name else self.boxes(tile) for tile in tiles]

    @staticmethod
    def boxes(tile):
        _, _, regions, _ = cv2.connectedComponentsWithStats((tile[..., 2] > 180).astype(np.uint8))
        xywh = regions[1:, :4].astype(np.float32)
        xyxy = np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])
        # Like a real network, it is less sure of what the tile's edge cuts.
        cut = (xyxy[:, :2] == 0).any(1) | (xyxy[:, 2:] == tile.shape[1::-1]).any(1)
        return xyxy, np.where(cut, 2, 4).astype(np.float32), np.zeros(len(xywh), np.int64)

    def heat(self, tile):
        heat = np.full((2, tile.shape[0] // 8, tile.shape[1] // 8), -9, np.float32)
        for left, top, right, bottom in self.boxes(tile)[0].astype(int):
            heat[: 1 + (bottom - top >= 18), (top + bottom) // 16, (left + right) // 16] = 3
        return (heat,)


def painted(size_wh, boxes):
    picture = np.zeros((*size_wh[::-1], 3), np.uint8)
    for left, top, right, bottom in boxes:
        picture[top:bottom, left:right, 2] = 255
    return picture
