#include "io/arrays/foreign.h"
#include <string.h>

#define MARK(text) .mark = (text), .length = sizeof(text) - 1
#define PYTHON(modules, code) "python3 -c \"import sys, " modules "; f = sys.argv[1]; " code "\" FILE"
#define SHEET \
    PYTHON("pandas", "pandas.read_excel(f, header=None).to_csv(f + '.csv', header=False, index=False)")
#define MESH PYTHON("numpy, meshio", "numpy.save(f + '.npy', meshio.read(f).points)")

/* The first that fits is taken. What a command writes is named after its file, so that it replaces no other.
 */
static const struct {
    const char *name, *command, *mark;
    size_t length, offset;
    const char *ending;
} formats[] = {
    {"compressed with gzip", "gzip -dc FILE > FILE.unpacked", MARK("\x1f\x8b")},
    {"compressed with bzip2", "bzip2 -dc FILE > FILE.unpacked", MARK("1AY&SY"), 4},
    {"compressed with xz", "xz -dc FILE > FILE.unpacked", MARK("\3757zXZ")},
    {"compressed with zstd", "zstd -dc FILE > FILE.unpacked", MARK("\x28\xb5\x2f\xfd")},
    {"a NumPy .npz archive, of .npy files", "python3 -m zipfile -e FILE FILE.unpacked", MARK("PK\3\4"),
     .ending = ".npz"},
    {"an xlsx spreadsheet", SHEET, MARK("PK\3\4"), .ending = ".xlsx"},
    {"an ods spreadsheet", SHEET, MARK("PK\3\4"), .ending = ".ods"},
    {"a zip archive", "python3 -m zipfile -e FILE FILE.unpacked", MARK("PK\3\4")},
    {"a tar archive", "tar -xf FILE --one-top-level=FILE.unpacked", MARK("ustar"), 257},
    {"an xls spreadsheet", SHEET, MARK("\xd0\xcf\x11\xe0")},
    {"netCDF-3", "nccopy -k nc4 FILE FILE.nc", MARK("CDF\1")},
    {"netCDF-3", "nccopy -k nc4 FILE FILE.nc", MARK("CDF\2")},
    {"netCDF-3", "nccopy -k nc4 FILE FILE.nc", MARK("CDF\5")},
    {"HDF4", "h4toh5 FILE FILE.h5", MARK("\x0e\3\x13\1")},
    {"UTF-32 text", "iconv -f UTF-32 -t UTF-8 FILE > FILE.txt", MARK("\xff\xfe\0\0")},
    {"UTF-16 text", "iconv -f UTF-16 -t UTF-8 FILE > FILE.txt", MARK("\xff\xfe")},
    {"UTF-16 text", "iconv -f UTF-16 -t UTF-8 FILE > FILE.txt", MARK("\xfe\xff")},
    {"FITS",
     PYTHON("numpy, astropy.io.fits as fits, astropy.table as table",
            "d = fits.getdata(f); numpy.save(f + '.npy', table.Table(d).as_array() if d.dtype.names else d)"),
     MARK("SIMPLE  =")},
    {"a LAS or LAZ point cloud", PYTHON("numpy, laspy", "numpy.save(f + '.npy', laspy.read(f).xyz)"),
     MARK("LASF")},
    {"Parquet", PYTHON("pandas", "pandas.read_parquet(f).to_csv(f + '.csv', index=False)"), MARK("PAR1\x15")},
    {"TIFF", "gdal_translate -of netCDF -co FORMAT=NC4 FILE FILE.nc", MARK("II*\0")},
    {"TIFF", "gdal_translate -of netCDF -co FORMAT=NC4 FILE FILE.nc", MARK("MM\0*")},
    {"a MATLAB file from before -v7.3",
     PYTHON("numpy, scipy.io",
            "[numpy.save(f + '.' + k + '.npy', v) for k, v in scipy.io.loadmat(f).items() if k[0] != '_']"),
     MARK("MATLAB 5.0 MAT")},
    {"a legacy VTK file", MESH, MARK("# vtk DataFile")},
    {"an STL mesh", MESH, MARK(""), .ending = ".stl"},
};

static bool ends_with(const char *text, const char *ending) {
    return !ending ||
           (strlen(text) >= strlen(ending) && same_name(text + strlen(text) - strlen(ending), ending));
}

Status foreign_refuse(const Source *source) {
    for (size_t k = 0; k < sizeof formats / sizeof *formats; ++k) {
        if (memcmp(source->head + formats[k].offset, formats[k].mark, formats[k].length) != 0 ||
            !ends_with(source->path, formats[k].ending))
            continue;
        return FAIL(BAD_INPUT, "%s is %s, which is not read; convert it with: %s", source->path,
                    formats[k].name, command_for(formats[k].command, source->path).text);
    }
    return OK;
}
