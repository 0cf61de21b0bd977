"""The papers' equations in plain NumPy: patch matrices, class sums, bincount, dense features.

The kernels are tested against this, and the benchmarks time it. It shares no code with them.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg


def im2col(image, k, padded=True):
    """(channels, h, w) to (patches, channels·k²): equation 9."""
    margin = ((k - 1) // 2, k // 2) if padded else (0, 0)
    image = np.pad(image.astype(float), [(0, 0), margin, margin])
    windows = sliding_window_view(image, (k, k), axis=(1, 2))
    return windows.transpose(1, 2, 0, 3, 4).reshape(-1, len(image) * k * k)


def remove_own_mean(patches, k):
    by_channel = patches.reshape(len(patches), -1, k * k)
    return (by_channel - by_channel.mean(axis=2, keepdims=True)).reshape(patches.shape)


def as_filters(columns, k):
    columns = columns / np.linalg.norm(columns, axis=0)
    largest = np.abs(columns).round(9).argmax(axis=0)
    columns = columns * np.sign(columns[largest, range(columns.shape[1])])
    return columns.T.reshape(columns.shape[1], -1, k, k)


def pca_filters(maps, k, count):
    scatter = 0
    for image in maps:
        patches = remove_own_mean(im2col(image, k, padded=False), k)
        scatter = scatter + patches.T @ patches
    return as_filters(np.linalg.eigh(scatter)[1][:, ::-1][:, :count], k)


def centred_patches(maps, k):
    patches = np.concatenate([remove_own_mean(im2col(image, k), k) for image in maps])
    return patches - patches.mean(axis=0)


def within_class(x1, x2, labels):
    """x₁·D·x₂ᵀ by class sums."""
    return sum(np.outer(x1[labels == c].sum(0), x2[labels == c].sum(0)) for c in np.unique(labels))


def ridged(x, ridge=1e-4):
    scatter = x.T @ x
    return scatter + ridge * np.trace(scatter) / (len(scatter) - 1) * np.eye(len(scatter))


def correlation_filters(maps1, maps2, k, count, labels=None):
    """Equations 10 to 13; CCA if there are no labels."""
    x1, x2 = centred_patches(maps1, k), centred_patches(maps2, k)
    if labels is None:
        cross = x1.T @ x2
    else:
        cross = 2 * within_class(x1, x2, np.repeat(labels, len(x1) // len(labels)))
    white1, white2 = (np.linalg.inv(linalg.sqrtm(ridged(x))) for x in (x1, x2))
    left, _, right = np.linalg.svd(white1 @ cross @ white2)
    return as_filters(white1 @ left[:, :count], k), as_filters(white2 @ right.T[:, :count], k)


def hooi(tensor, ranks):
    """Factors of every mode but the first, which counts the patches."""

    def leading(core, mode):
        unfolded = np.moveaxis(core, mode + 1, 0).reshape(core.shape[mode + 1], -1)
        return np.linalg.svd(unfolded, full_matrices=False)[0][:, : ranks[mode]]

    def project(skip):
        core = tensor
        for mode, factor in enumerate(factors):
            if mode != skip:
                core = np.moveaxis(np.tensordot(core, factor, (mode + 1, 0)), -1, mode + 1)
        return core

    factors, fit = [leading(tensor, mode) for mode in range(len(ranks))], 0
    for _ in range(10):
        for mode in range(len(ranks)):
            factors[mode] = leading(project(mode), mode)
        kept = np.sum(project(None) ** 2) / np.sum(tensor**2)
        previous, fit = fit, 1 - np.sqrt(max(0, 1 - kept))
        if abs(fit - previous) <= 1e-6:
            break
    return factors


def respond(image, filters, bias=0):
    """(channels, h, w) to (filters, h, w)."""
    flat = filters.reshape(len(filters), -1)
    responses = im2col(image, filters.shape[-1]) @ flat.T + bias
    responses[np.abs(responses) <= 1e-6 * np.abs(flat).sum(axis=1) * np.abs(image).max()] = 0
    return responses.T.reshape(len(filters), *image.shape[1:])


def next_maps(maps, filters):
    return [response[None] for image in maps for response in respond(image, filters)]


def hashed(responses):
    """Equations 14 to 17."""
    return np.tensordot(2 ** np.arange(len(responses)), responses > 0, axes=1)


def block_origins(shape, side, overlap):
    """`side` may be a height and a width."""
    starts = [
        range(0, length - own + 1, max(1, int(np.floor((1 - overlap) * own + 0.5))))
        for length, own in zip(shape, np.broadcast_to(side, 2), strict=True)
    ]
    return [(y, x) for y in starts[0] for x in starts[1]]


def block_counts(codes, bins, side, overlap):
    (h, w), origins = np.broadcast_to(side, 2), block_origins(codes.shape, side, overlap)
    return np.array(
        [np.bincount(codes[y : y + h, x : x + w].ravel(), minlength=bins) for y, x in origins]
    )


def pooled(codes, bins, side, overlap, pooling):
    """Equations 18 and 19."""
    p = block_counts(codes, bins, side, overlap).ravel() / np.broadcast_to(side, 2).prod()
    if pooling == "histogram":
        return p * bins
    out, full = np.zeros_like(p), p > 0
    out[full] = -p[full] * np.log2(p[full]) if pooling == "entropy" else -np.log(p[full])
    return out


def features(images, banks, side, overlap, pooling="histogram"):
    """Of images (n, channels, h, w) under one chain of banks."""
    rows = []
    for image in images:
        maps = [image]
        for filters in banks[:-1]:
            maps = next_maps(maps, filters)
        codes = [hashed(respond(m, banks[-1])) for m in maps]
        rows.append(
            np.concatenate([pooled(c, 2 ** len(banks[-1]), side, overlap, pooling) for c in codes])
        )
    return np.array(rows, np.float32)


def last_responses(image, layers, between=None, joint=False):
    """Of one image under layers of (filters, bias, stride): (maps, filters, h, w)."""
    maps = [image]
    for filters, bias, stride in layers:
        responses = [respond(one, filters, bias)[:, ::stride, ::stride] for one in maps]
        stacks = [between(stack) for stack in responses] if between else responses
        maps = stacks if joint else [one[None] for stack in stacks for one in stack]
    return np.array(responses)


def pcanet_banks(images, k, n_filters):
    banks, maps = [], images
    for count in n_filters:
        maps = next_maps(maps, banks[-1]) if banks else maps
        banks.append(pca_filters(maps, k, count))
    return banks


def two_view_banks(images, k, n_filters, labels=None):
    """Of images (n, h, w, 2): the banks of each view."""
    pairs, maps = [], [images[:, None, ..., view] for view in (0, 1)]
    for count in n_filters:
        maps = [next_maps(m, f) for m, f in zip(maps, pairs[-1], strict=True)] if pairs else maps
        pairs.append(correlation_filters(*maps, k, count, labels))
    return list(zip(*pairs, strict=True))


def two_view_features(images, banks, side, overlap, pooling):
    """Equation 20."""
    return np.hstack(
        [features(images[:, None, ..., v], banks[v], side, overlap, pooling) for v in (0, 1)]
    )


def nearest_neighbour(train, labels, test):
    squares = np.einsum("ij,ij->i", train, train)
    return labels[np.argmin(squares - 2 * test @ train.T, axis=1)]
